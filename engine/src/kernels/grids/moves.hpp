#pragma once

#include "kernels/grids/tile.hpp"
#include "kernels/vector.hpp"

namespace einloom::detail {
namespace {

/// Steps along a walk, with no division but the first.
class WalkCursor {
 public:
  WalkCursor(const GridWalk& walk, const std::int64_t* offsets, std::int64_t index)
      : run_(walk.run), stride_(walk.stride), outer_(offsets + walk.first), inner_(index) {
    if (index < run_) return;
    outer_ += index / run_;
    inner_ = index % run_;
  }

  std::int64_t offset() const { return *outer_ + inner_ * stride_; }
  std::int64_t left_in_run() const { return run_ - inner_; }

  /// By at most what is left in the run.
  void advance(std::int64_t count) {
    inner_ += count;
    if (inner_ < run_) return;
    inner_ = 0;
    ++outer_;
  }

 private:
  std::int64_t run_;
  std::int64_t stride_;
  const std::int64_t* outer_;
  std::int64_t inner_;
};

/// An element is `Parts` numbers of type `T`.
template <class Isa, class T, int Parts, GridTransfer Transfer>
class GridMover {
 public:
  static void run(const GridMove& move) {
    const auto clipped = [&](int side, std::int64_t cell) {
      const std::int64_t start = move.starts[side][cell];
      const std::int64_t stop = move.starts[side][cell + 1];
      const std::int64_t begin = start < move.begin[side] ? move.begin[side] : start;
      return Part{begin - start, (stop < move.end[side] ? stop : move.end[side]) - begin,
                  begin - move.begin[side]};
    };
    for (auto row = move.first_cell[0]; move.starts[0][row] < move.end[0]; ++row) {
      const Part rows = clipped(0, row);
      for (auto column = move.first_cell[1]; move.starts[1][column] < move.end[1]; ++column)
        move_cell(move, move.cells[row * move.cells_in_a_row + column], rows, clipped(1, column));
    }
  }

 private:
  static constexpr int side = Isa::bytes / sizeof(T) < 4 ? Isa::bytes / sizeof(T) : 4;
  static constexpr std::int64_t rows_ahead =
      4;  // A block's rows are too short for the hardware's prefetch.
  static constexpr std::int64_t listed_columns = 128;
  using Square = Raw<T, side * sizeof(T)>;

  /// Of a cell's rows or columns.
  struct Part {
    std::int64_t first;
    std::int64_t count;
    std::int64_t in_matrix;
  };

  /// The place may lie outside the block, so it is no pointer until the last moment.
  [[gnu::always_inline]] static void prefetch(const T* from, std::int64_t ahead) {
    const auto address = reinterpret_cast<std::uintptr_t>(from) + ahead * sizeof(T);
    __builtin_prefetch(load_bytes<const void*>(&address));
  }

  template <class V>
  [[gnu::always_inline]] static void store(T* block, V value, T alpha) {
    store_bytes(block, Transfer == GridTransfer::add ? load_bytes<V>(block) + alpha * value
                                                     : alpha * value);
  }

  template <class V>
  [[gnu::always_inline]] static void transfer(T* block, T* matrix, T alpha) {
    if constexpr (Transfer == GridTransfer::pack) {
      store_bytes(matrix, load_bytes<V>(block));
    } else {
      store(block, load_bytes<V>(matrix), alpha);
    }
  }

  template <int Bytes = Isa::bytes>
  [[gnu::always_inline]] static void transfer_run(T* block, T* matrix, std::int64_t count,
                                                  T alpha) {
    constexpr std::int64_t lanes = Bytes / sizeof(T);
    using V = std::conditional_t<lanes == 1, T, Raw<T, Bytes>>;
    for (; count >= lanes; count -= lanes, block += lanes, matrix += lanes) {
      transfer<V>(block, matrix, alpha);
      if constexpr (Bytes < Isa::bytes) {
        count -= lanes, block += lanes, matrix += lanes;
        break;
      }
    }
    if constexpr (lanes > Parts) transfer_run<Bytes / 2>(block, matrix, count, alpha);
  }

  template <int Step = side / 2>
  [[gnu::always_inline]] static void transpose(Square (&rows)[side]) {
#pragma GCC unroll 4
    for (int row = 0; row < side; ++row) {
      if ((row & Step) != 0) continue;
      const Square low = shuffle<Exchange<side, Step, 0>>(rows[row], rows[row + Step]);
      rows[row + Step] = shuffle<Exchange<side, Step, 1>>(rows[row], rows[row + Step]);
      rows[row] = low;
    }
    if constexpr (Step > 1) transpose<Step / 2>(rows);
  }

  /// For `side` rows that are adjacent in the block, and `side` columns.
  [[gnu::always_inline]] static void transfer_square(T* block, const std::int64_t* columns,
                                                     T* matrix, std::int64_t row_stride, T alpha) {
    constexpr bool packs = Transfer == GridTransfer::pack;
    Square lines[side];
#pragma GCC unroll 4
    for (int line = 0; line < side; ++line)
      lines[line] = load_bytes<Square>(packs ? block + columns[line] : matrix + line * row_stride);
    transpose(lines);
#pragma GCC unroll 4
    for (int line = 0; line < side; ++line) {
      packs ? store_bytes(matrix + line * row_stride, lines[line])
            : store(block + columns[line], lines[line], alpha);
    }
  }

  static void move_cell(const GridMove& move, const GridCell& cell, Part rows, Part columns) {
    T* const block =
        reinterpret_cast<T*>(static_cast<std::byte*>(move.bases[cell.base]) + cell.offset);
    const std::int64_t row_stride = move.row_stride;
    T* const matrix =
        static_cast<T*>(move.matrix) + rows.in_matrix * row_stride + columns.in_matrix * Parts;
    const auto alpha = static_cast<T>(move.alpha);
    const GridWalk& down = move.walks[cell.walks[0]];
    const GridWalk& across = move.walks[cell.walks[1]];
    const WalkCursor first_row(down, move.offsets, rows.first);
    WalkCursor column(across, move.offsets, columns.first);

    if (across.stride == 1 && (across.run * Parts >= 4 || across.run >= columns.count)) {
      const std::int64_t ahead = rows_ahead * down.stride * Parts;
      WalkCursor row = first_row;
      for (std::int64_t i = 0; i < rows.count; ++i, row.advance(1)) {
        T* const line = block + row.offset() * Parts;
        WalkCursor at = column;
        for (std::int64_t j = 0; j < columns.count;) {
          const std::int64_t left = columns.count - j;
          const std::int64_t count = at.left_in_run() < left ? at.left_in_run() : left;
          for (std::int64_t next = 0; next < count * Parts; next += 64 / sizeof(T))
            prefetch(line + at.offset() * Parts + next, ahead);
          transfer_run(line + at.offset() * Parts, matrix + i * row_stride + j * Parts,
                       count * Parts, alpha);
          at.advance(count);
          j += count;
        }
      }
      return;
    }

    using Element = std::conditional_t<Parts == 1, T, Raw<T, 2 * sizeof(T)>>;
    for (std::int64_t done = 0; done < columns.count; done += listed_columns) {
      const std::int64_t left = columns.count - done;
      const std::int64_t count = left < listed_columns ? left : listed_columns;
      std::int64_t listed[listed_columns];
      for (std::int64_t j = 0; j < count; ++j, column.advance(1))
        listed[j] = column.offset() * Parts;
      WalkCursor row = first_row;
      for (std::int64_t i = 0; i < rows.count;) {
        T* const line = block + row.offset() * Parts;
        T* const to = matrix + i * row_stride + done * Parts;
        const bool has_squares =
            Parts == 1 && down.stride == 1 && row.left_in_run() >= side && rows.count - i >= side;
        const std::int64_t height = has_squares ? side : 1;
        const std::int64_t squared = has_squares ? count - count % side : 0;
        for (std::int64_t j = 0; j < squared; j += side)
          transfer_square(line, listed + j, to + j, row_stride, alpha);
        for (std::int64_t below = 0; below < height; ++below) {
          for (std::int64_t j = squared; j < count; ++j)
            transfer<Element>(line + below + listed[j], to + below * row_stride + j * Parts, alpha);
        }
        row.advance(height);
        i += height;
      }
    }
  }
};

template <class T>
void finish_packing(const PackedMatrix& matrix) {
  using Complex = Raw<T, 2 * sizeof(T)>;
  const std::int64_t step = matrix.adds_rotated_rows ? 2 : 1;
  const Complex sign{1, matrix.conjugates ? T{-1} : T{1}};
  const PackedMatrix own = matrix;
  for (std::int64_t index = 0; index < own.rows; index += step) {
    T* const row = static_cast<T*>(own.first) + index * own.row_stride;
    // A volatile store keeps these few zeros from becoming a call.
    for (auto j = own.columns; j < own.padded_columns; ++j) static_cast<volatile T*>(row)[j] = 0;
    if (!own.conjugates && !own.adds_rotated_rows) continue;
    for (std::int64_t j = 0; j < own.padded_columns; j += 2) {
      const Complex value = load_bytes<Complex>(row + j) * sign;
      if (own.conjugates) store_bytes(row + j, value);
      if (own.adds_rotated_rows)
        store_bytes(row + own.row_stride + j,
                    __builtin_shufflevector(value, value, 1, 0) * Complex{-1, 1});
    }
  }
}

}  // namespace
}  // namespace einloom::detail
