#pragma once

// The microkernels take most of a build's time, so each family of them has a source file of
// its own, which is compiled once for each instruction set.

#include "kernels/block.hpp"

namespace einloom {
enum class DType : std::uint8_t;
}

namespace einloom::detail {

/// Gives each compilation of such a file a symbol of its own.
enum class InstructionSet : std::uint8_t { sse2, avx2, avx512, neon };

enum class Family : std::uint8_t { multiply, dot, sweep };

inline constexpr int family_count = static_cast<int>(Family::sweep) + 1;

[[gnu::always_inline]] constexpr Family family_of(const BlockShape& shape) {
  if (shape.sweeps) return Family::sweep;
  return shape.vector_index == VectorIndex::summand ? Family::dot : Family::multiply;
}

/// Null if the family has no kernel of that shape.
template <InstructionSet Set, Family Kind>
Microkernel family_kernel(const BlockShape& shape);

struct MapKernels;

template <InstructionSet Set>
const MapKernels& vector_map_kernels(bool is_double, bool is_complex);

template <InstructionSet Set>
const MapKernels& integer_map_kernels(bool is_unsigned);

template <InstructionSet Set>
auto map_conversion(DType from, DType to) -> void (*)(const void*, void*, std::int64_t);

struct IndexedKernels;

template <InstructionSet Set>
const IndexedKernels& indexed_kernels();

struct GridKernels;

template <InstructionSet Set>
const GridKernels& grid_kernels(bool is_double, bool is_complex);

}  // namespace einloom::detail
