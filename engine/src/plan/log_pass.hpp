#pragma once

// What a step of the log semiring runs besides its ordinary product; see plan/logarithms.hpp.

#include "emit/walk.hpp"
#include "plan/place.hpp"

namespace einloom::detail {

/// The loops of a step, cut into tiles for the elements that its product lost.
struct LogTiles {
  /// By design: a tile's tensors stay in L2, and those of one chunk of its sum in L1.
  static constexpr int max_side = 64;
  static constexpr int max_depth = 32;
  static constexpr int max_chunks = 16;

  /// By design: a tile this small lies on the stack, so that it counts against no memory limit.
  static constexpr std::size_t stack_bytes = 12 << 10;

  /// The walks go through a, b and c, and then the product.
  static constexpr int product = 3;
  PerGroup<Walk> groups = {};

  int rows = 0;
  int columns = 0;
  int depth = 0;   ///< The summands in a chunk.
  int chunks = 0;  ///< Those that are packed at a time.

  double cycles = 0;
  bool parallel = false;

  std::int64_t row_tiles() const { return divide_up(groups[row_group].elements, rows); }
  std::int64_t column_tiles() const { return divide_up(groups[column_group].elements, columns); }
  std::int64_t count() const { return groups[batch_group].elements * row_tiles() * column_tiles(); }

  /// For one thread's buffers, each of which starts on a cache line.
  std::size_t bytes(std::size_t element_bytes) const {
    constexpr std::size_t buffers = 15;
    const std::size_t area = static_cast<std::size_t>(rows) * columns;
    const std::size_t packed = static_cast<std::size_t>(rows + 2 * columns) * depth;
    return element_bytes * ((chunks + 1) * packed + (chunks + 6) * area) +
           (sizeof(double) + 1) * area + sizeof(double) * std::max(rows, columns) * depth +
           buffers * cache_line_bytes;
  }
};

/// A pass before or after the product. Its walk goes through a, b and c, and then the maxima of a
/// and b.
struct LogPass {
  static constexpr int maxima_of(Side side) { return 3 + side; }

  /// a or b for its exponentials, and c for the logarithms of their product.
  Side side;
  bool has_a;
  DType arithmetic;
  PerSide<Descriptor> descriptors;
  Walk walk = {};
  LogTiles tiles = {};  ///< Only for c.

  /// A dense tensor and the two maxima.
  std::array<Place, 3> buffers = {};
  Load load = {};
};

}  // namespace einloom::detail
