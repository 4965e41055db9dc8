#pragma once

#include "einloom/dtype.hpp"
#include "kernels/kernel_set.hpp"
#include "kernels/maps/tile.hpp"

namespace einloom::detail {

/// For a type that maps compute in. Integers and complex numbers go one at a time.
const MapKernels& map_kernels(const KernelSet& kernels, DType type);

/// Makes a splat of elements of any size.
TileKernel splat_kernel(const KernelSet& kernels, std::int64_t element_bytes);

/// Writes a splat of its input's address, which is a label's place.
TileKernel place_kernel(DType type);

}  // namespace einloom::detail
