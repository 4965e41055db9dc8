#pragma once

// A step with the equation gone: a nest of loops, each with an extent and three strides.

#include <array>
#include <cstdint>

#include "choose/per_axis.hpp"
#include "core/memory.hpp"
#include "einloom/options.hpp"

namespace einloom::detail {

inline constexpr std::int64_t line_bytes = cache_line_bytes;

/// The tensors of a step: c = a * b. A step of one operand has no `a`.
enum Side : std::uint8_t { side_a, side_b, side_c };
inline constexpr std::array all_sides{side_a, side_b, side_c};

template <class T>
using PerSide = std::array<T, 3>;

/// Which tensors an axis runs through: all; a and c; b and c; or the inputs alone. Kernels loop
/// over them in this order, the last innermost.
enum Group : std::uint8_t { batch_group, row_group, column_group, summand_group };
inline constexpr std::array all_groups{batch_group, row_group, column_group, summand_group};

template <class T>
using PerGroup = std::array<T, 4>;

constexpr bool runs_through(Group group, Side side) {
  constexpr PerSide<Group> absent{column_group, row_group, summand_group};
  return group != absent[side];
}

struct Axis {
  std::int64_t extent;
  PerSide<std::int64_t> stride;  ///< In elements.
  Group group;
};

/// How a tensor's elements stand for the numbers that are multiplied.
struct Descriptor {
  DType stored = DType::float32;
  DType via = DType::float32;  ///< They convert through this to and from the arithmetic's dtype.
  bool conjugated = false;

  /// The bytes that the rest of the einsum touches before a step comes to this tensor.
  double bytes_since_use = 0;

  /// Whether it is the same at every run, so that it need be packed only once.
  bool is_constant = false;
};

struct Nest {
  PerAxis<Axis> axes;
  PerSide<Descriptor> descriptors;
  DType arithmetic = DType::float32;
  Semiring semiring = Semiring::sum_product;
  bool has_a = true;

  // `normalise` fills in the rest.

  /// In elements, from each tensor's first element to the one the loops start at.
  PerSide<std::int64_t> origin{};
  PerSide<AxisList> by_stride;  ///< Each tensor's axes, shortest stride first.
  PerSide<double> elements{};
  PerSide<int> element_bytes{};
  PerSide<bool> converts{};
  PerGroup<double> extent{};

  /// Whether a and b could be one tensor, which makes c symmetric or Hermitian. All sums of such a
  /// nest are rounded alike, so that it is exactly so.
  bool may_be_symmetric = false;

  double bytes(Side side) const { return elements[side] * element_bytes[side]; }
  double bytes() const { return bytes(side_a) + bytes(side_b) + bytes(side_c); }
  /// How large a cache must be to hold the tensor when the step needs it.
  double footprint(Side side) const { return std::max(bytes(), descriptors[side].bytes_since_use); }
  double products() const { return extent[0] * extent[1] * extent[2] * extent[3]; }
};

/// The dtype that kernels work in for a compute dtype.
DType arithmetic_for(DType compute_dtype);

/// Whether converting between the two changes no bit.
bool same_bits(DType first, DType second);

/// Drops axes of extent 1, turns reversed axes round, and merges those adjacent in every tensor.
void normalise(Nest& nest);

/// The same step with its inputs exchanged.
Nest swapped(const Nest& nest);

/// A tile's extent along each axis.
using Chunks = PerAxis<std::int64_t>;

/// A tile's memory in one tensor, as runs with no gap as long as a cache line.
struct TileRuns {
  std::int64_t first = 0;  ///< In bytes from the tile's first element; below 0 if strides are.
  std::int64_t bytes = 0;
  std::int64_t count = 1;
  int leading_axes = 0;  ///< Those of `by_stride` that make one run.

  /// At most: a run may start anywhere in a line.
  std::int64_t lines() const { return count * (divide_up(bytes, line_bytes) + 1); }
};

TileRuns runs_of(const Nest& nest, Side side, const Chunks& chunks);

}  // namespace einloom::detail
