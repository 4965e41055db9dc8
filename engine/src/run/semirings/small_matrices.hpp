#pragma once

// Products and transposes of small row-major matrices whose sizes are known only during a run,
// straight on the microkernels.

#include <bit>

#include "kernels/kernel_set.hpp"
#include "plan/log_pass.hpp"

namespace einloom::detail {

template <class T>
class SmallMatrices {
 public:
  /// At most `LogTiles::max_side` rows and columns, and `LogTiles::max_depth` summands.
  struct Sizes {
    int rows;
    int columns;
    int depth;
    bool operator==(const Sizes&) const = default;
  };

  explicit SmallMatrices(const KernelSet& kernels) : kernels_(kernels) {}

  void multiply(Sizes sizes, const T* a, const T* b, T* c) {
    run(sizeof(T) == 4 ? Arithmetic::float32 : Arithmetic::float64, sizes, a, b, c, false);
  }

  /// It is quicker if no term can be NaN.
  void max_plus(Sizes sizes, const T* a, const T* b, T* c, bool lacks_nan = false) {
    run(sizeof(T) == 4 ? Arithmetic::max_float32 : Arithmetic::max_float64, sizes, a, b, c,
        lacks_nan);
  }

  /// At most `LogTiles::max_side` along each side.
  void transpose(int rows, int columns, const T* from, T* to) const {
    const int side =
        std::min({8, static_cast<int>(std::bit_floor<unsigned>(std::min(rows, columns))),
                  kernels_.vector_bytes / int{bytes}});
    if (side * bytes < least_transposed_bytes) {
      for (int row = 0; row < rows; ++row) {
        for (int column = 0; column < columns; ++column) to[column * rows + row] = *from++;
      }
      return;
    }
    std::array<Hop, LogTiles::max_side> down;
    std::array<Hop, LogTiles::max_side> across;
    for (int row = 0; row < rows; ++row) down[row] = {bytes * row * columns, bytes * row};
    for (int column = 0; column < columns; ++column)
      across[column] = {bytes * column, bytes * column * rows};
    const Hop start{};
    Lookahead none{};
    kernels_.move_kernel({MoveKind::transpose, bytes, side})(
        {{&start, 1}, {down.data(), rows}, {across.data(), columns}, nullptr, 0, 0, true, 0},
        reinterpret_cast<const std::byte*>(from), reinterpret_cast<std::byte*>(to), none);
  }

 private:
  static constexpr int least_transposed_bytes = 16;
  static constexpr int block_rows = 4;
  static constexpr std::int64_t bytes = sizeof(T);

  void lay_out(Sizes sizes) {
    sizes_ = sizes;
    for (int row = 0; row < sizes.rows; ++row)
      rows_[row] = {bytes * row * sizes.depth, 0, bytes * row * sizes.columns, 0, 0};
    for (int summand = 0; summand < sizes.depth; ++summand)
      summands_[summand] = {bytes * summand, bytes * summand * sizes.columns, 0, 0, 0};
    const int lanes = kernels_.vector_bytes / bytes;
    vectors_ = 0;
    for (int column = 0; column < sizes.columns; column += lanes) {
      const std::uint32_t mask = (1U << std::min(lanes, sizes.columns - column)) - 1;
      columns_[vectors_++] = {0, bytes * column, bytes * column, mask, 0};
    }
  }

  void run(Arithmetic arithmetic, Sizes sizes, const T* a, const T* b, T* c, bool quick_is_right) {
    if (sizes != sizes_) lay_out(sizes);
    const BlockOperands operands{reinterpret_cast<const std::byte*>(a),
                                 reinterpret_cast<const std::byte*>(b),
                                 reinterpret_cast<std::byte*>(c),
                                 {},
                                 {},
                                 Update::assign,
                                 false,
                                 false,
                                 false,
                                 quick_is_right};
    const Slot batch{};
    Lookahead none{};
    const int widest = kernels_.vector_registers >= 32 ? 4 : 2;
    // Whole blocks first, and then the rows and the vectors that are left.
    for (int row = 0, height = 0; row < sizes.rows; row += height) {
      const int rows = sizes.rows - row >= block_rows ? block_rows : 1;
      height = (sizes.rows - row) / rows * rows;
      for (int vector = 0, width = 0; vector < vectors_; vector += width) {
        const int columns = std::min(widest, vectors_ - vector);
        width = (vectors_ - vector) / columns * columns;
        kernels_.finder(InputFormat::plain)({arithmetic, VectorIndex::column, true, rows, columns})(
            {{&batch, 1},
             {&rows_[row], height},
             {&columns_[vector], width},
             {summands_.data(), sizes.depth}},
            operands, none);
      }
    }
  }

  const KernelSet& kernels_;
  Sizes sizes_{};
  int vectors_ = 0;
  std::array<Slot, LogTiles::max_side> rows_;
  std::array<Slot, LogTiles::max_side / 2> columns_;
  std::array<Slot, LogTiles::max_depth> summands_;
};

}  // namespace einloom::detail
