#pragma once

#include "einloom/dtype.hpp"
#include "kernels/kernel_set.hpp"

namespace einloom::detail {

/// The kernel for any pair of dtypes.
ConvertKernel convert_kernel(const KernelSet& kernels, DType from, DType to);

/// From and to the temporaries of an extended plan, whose real numbers are each a normalised
/// mantissa of that floating-point dtype, and an exponent as wide.
ConvertKernel from_extended_kernel(DType dtype);
ConvertKernel to_extended_kernel(DType dtype);

/// Of bytes: adds 128 to an int8 as it becomes a uint8, and takes it off the other way.
void flip_top_bits(const void* source, void* target, std::int64_t count);

}  // namespace einloom::detail
