#pragma once

// The kernels for block tensors. A *grid* is a matrix that is made of many blocks, none absent.

#include <cstddef>
#include <cstdint>

namespace einloom::detail {

/// Where the rows, or the columns, of one block lie. Index i is
/// `offsets[first + i / run] + i % run * stride` elements from the block's first.
struct GridWalk {
  std::int64_t first;
  std::int64_t run;
  std::int64_t stride;
};

/// A block's first element is `offset` bytes past one of its tensor's addresses.
struct BlockAddress {
  std::int64_t offset;
  std::int32_t base;
};

struct GridCell {
  std::int64_t offset;
  std::int32_t base;
  std::int32_t walks[2];  ///< For its rows and its columns.
};

/// Between a window of a grid and a row-major matrix.
struct GridMove {
  const GridCell* cells;  ///< Row-major.
  std::int64_t cells_in_a_row;

  /// For rows and columns: where each cell begins, and then the end.
  const std::int64_t* starts[2];

  // The window, and the cell that holds its first element.
  std::int64_t begin[2];
  std::int64_t end[2];
  std::int64_t first_cell[2];

  const GridWalk* walks;
  const std::int64_t* offsets;
  void* const* bases;

  void* matrix;
  std::int64_t row_stride;  ///< In real numbers.
  double alpha;             ///< For what is stored into the grid.
};

enum class GridTransfer : std::uint8_t { pack, assign, add };

/// A stretch of a sum: columns of a, and as many rows of b.
struct SumSegment {
  std::int32_t first[2];
  std::int32_t length;
};

/// c = a * b, or c += a * b, on row-major real matrices. The rows of b and c are whole vectors.
struct TileProduct {
  const void* a;
  const void* b;
  void* c;
  std::int64_t row_strides[3];
  std::int64_t rows;
  std::int64_t vectors;
  const SumSegment* segments;
  std::int64_t segment_count;
  bool adds;
};

/// What is left to do to a packed matrix, whose sizes count real numbers.
struct PackedMatrix {
  void* first;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t padded_columns;  ///< The padding becomes zeros.
  std::int64_t row_stride;
  bool conjugates;

  /// Whether a row that holds i times each one is to follow it. Real kernels then multiply complex
  /// numbers: the 1m method.
  bool adds_rotated_rows;
};

/// For one dtype.
struct GridKernels {
  void (*moves[3])(const GridMove&);  ///< By `GridTransfer`.
  void (*finish)(const PackedMatrix&);
  void (*multiply)(const TileProduct&);
};

/// Of the microkernel's register block, on every instruction set.
inline constexpr int max_tile_rows = 6;

}  // namespace einloom::detail
