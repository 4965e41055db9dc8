#pragma once

#include "einloom/dtype.hpp"
#include "kernels/kernel_set.hpp"

namespace einloom::detail {

/// The kernel for any pair of dtypes.
ConvertKernel convert_kernel(const KernelSet& kernels, DType from, DType to);

}  // namespace einloom::detail
