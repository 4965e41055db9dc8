#pragma once

// The kernels of gathers, scatters and their products. Each works on a tile of *entries*, and each
// entry has a row of adjacent elements in every tensor, wherever a table says. Files built with
// wide instructions include this, so it holds plain data.

#include <cstddef>
#include <cstdint>

#include "kernels/lookahead.hpp"

namespace einloom::detail {

inline constexpr int max_row_factors = 3;

/// A kernel asks for the rows of an entry so many ahead. Tables have as many more offsets.
inline constexpr int entries_ahead = 32;

/// It takes a short or a strided row so many elements at a time.
inline constexpr int max_lone_lanes = 4;

struct Rows {
  std::byte* base = nullptr;
  const std::int64_t* offsets = nullptr;  ///< In bytes, by entry.

  /// Whether they lie where the CPU would not guess, and beyond its nearer caches.
  bool are_far = false;

  /// From one element of a row to the next. Only the kernels for strided rows read it.
  std::int64_t lane_bytes = 0;

  /// What the kernels for kept tables read of a factor, in place of `offsets`.
  const std::int32_t* kept_offsets = nullptr;
};

struct IndexedTile {
  std::int64_t entries = 0;
  std::int64_t row_bytes = 0;
  Rows c = {};
  Rows factors[max_row_factors] = {};

  /// A real number for each entry.
  const void* weights = nullptr;

  /// Lines that a later call will read, and how many to ask for with each run of entries.
  Lookahead* later = nullptr;
  int later_lines = 0;

  /// With kept tables c has an offset for each run of entries, and these say where the runs end.
  const std::int32_t* run_ends = nullptr;
};

using IndexedKernel = void (*)(const IndexedTile& tile);

/// Whatever an index array holds, and whenever, it leads to no place beyond these.
struct Clamp {
  std::int64_t shift;  ///< Added first.
  std::int64_t last;
};

/// to = from + stride * the clamped indices, which are adjacent.
using OffsetKernel = void (*)(const void* indices, std::int64_t count, Clamp clamp,
                              std::int64_t stride, const std::int64_t* from, std::int64_t* to);

struct Interval {
  std::int64_t least;
  std::int64_t most;
};

/// Widens an interval to hold some adjacent integers.
using IntervalKernel = void (*)(const void* integers, std::int64_t count, Interval& interval);

/// For float32 or float64. The arrays are by the number of factors, less one.
struct ProductKernels {
  /// c += weight * factors. A run of entries with one c is summed in registers first.
  IndexedKernel add_rows[max_row_factors];
  IndexedKernel add_strided_rows[max_row_factors];
  IndexedKernel copy_strided_rows;

  /// Writes weight * the sum along the row of the factors' product, to adjacent elements of c.
  IndexedKernel dots[max_row_factors];
};

struct RowKernels {
  /// c = the first factor, as bytes.
  IndexedKernel copy_rows;
  ProductKernels products[2];
};

struct IndexedKernels : RowKernels {
  /// The same for tables that a plan keeps, which come from memory and so are compact.
  RowKernels kept;

  // For int32, and for int64.
  OffsetKernel add_offsets[2];
  IntervalKernel widen[2];

  /// Adds `away` to the offsets that lie in an interval.
  void (*move_offsets)(const std::int64_t* from, std::int64_t count, Interval moved,
                       std::int64_t away, std::int64_t* to);
};

}  // namespace einloom::detail
