#pragma once

#include "einloom/dtype.hpp"
#include "kernels/kernel_set.hpp"
#include "kernels/maps/tile.hpp"

namespace einloom::detail {

/// For a type that maps compute in. The rarer work on complex numbers goes one at a time.
TileKernel operation_kernel(const KernelSet& kernels, DType type, Op op);
TileKernel reduction_kernel(const KernelSet& kernels, DType type, const ReductionShape& shape);

/// Makes a splat of elements of any size.
TileKernel splat_kernel(const KernelSet& kernels, std::int64_t element_bytes);

/// Writes a splat of its input's address, which is a label's place.
TileKernel place_kernel(DType type);

}  // namespace einloom::detail
