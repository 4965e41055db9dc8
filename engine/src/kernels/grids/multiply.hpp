#pragma once

#include "kernels/grids/tile.hpp"
#include "kernels/vector.hpp"

namespace einloom::detail {
namespace {

/// A few rows of a stay in L1 while all of b goes past from L2, so c is written row by row.
template <class Isa, class T>
class TileMultiplier {
 public:
  static void run(const TileProduct& tile) {
    // Panels of equal height, since a low one leaves the multiply-adds waiting for each other.
    std::int64_t panels = (tile.rows + max_tile_rows - 1) / max_tile_rows;
    const std::int64_t least = panels == 1 ? tile.rows : tile.rows / panels;
    for (std::int64_t row = 0; row < tile.rows; --panels) {
      const std::int64_t height = tile.rows - row > least * panels ? least + 1 : least;
      constexpr void (*by_height[])(const TileProduct&, std::int64_t) = {
          panel<1>, panel<2>, panel<3>, panel<4>, panel<5>, panel<6>};
      by_height[height - 1](tile, row);
      row += height;
    }
  }

 private:
  using Ops = Vectors<Isa, T>;
  using V = typename Ops::V;

  /// Beside the sums, one row of b and one element of a need registers.
  static constexpr int widest(int rows) {
    const int fitting = (Isa::registers - 1) / (rows + 1);
    return fitting < 4 ? fitting : 4;
  }

  template <int Rows, int Width = widest(Rows)>
  [[gnu::always_inline]] static void panel_from(const TileProduct& tile, std::int64_t row,
                                                std::int64_t vector) {
    for (; vector + Width <= tile.vectors; vector += Width) block<Rows, Width>(tile, row, vector);
    if constexpr (Width > 1) panel_from<Rows, Width - 1>(tile, row, vector);
  }

  template <int Rows>
  static void panel(const TileProduct& given, std::int64_t row) {
    const TileProduct tile = given;  // Which no store can then be taken to change.
    panel_from<Rows>(tile, row, 0);
  }

  template <int Rows, int Width>
  [[gnu::always_inline]] static void block(const TileProduct& tile, std::int64_t row,
                                           std::int64_t vector) {
    const auto [a_stride, b_stride, c_stride] = tile.row_strides;
    const T* const a = static_cast<const T*>(tile.a) + row * a_stride;
    const T* const b = static_cast<const T*>(tile.b) + vector * Ops::lanes;
    T* const c = static_cast<T*>(tile.c) + row * c_stride + vector * Ops::lanes;
    V sums[Rows][Width];
#pragma GCC unroll 6
    for (int i = 0; i < Rows; ++i) {
#pragma GCC unroll 4
      for (int j = 0; j < Width; ++j) sums[i][j] = V{};
    }
    for (std::int64_t index = 0; index < tile.segment_count; ++index) {
      const SumSegment& segment = tile.segments[index];
      const T* x = a + segment.first[0];
      const T* y = b + segment.first[1] * b_stride;
      const T* const end = x + segment.length;
      do {
        V lanes[Width];
#pragma GCC unroll 4
        for (int j = 0; j < Width; ++j) lanes[j] = load_bytes<V>(y + j * Ops::lanes);
#pragma GCC unroll 6
        for (int i = 0; i < Rows; ++i) {
          const V element = Ops::broadcast(x[i * a_stride]);
#pragma GCC unroll 4
          for (int j = 0; j < Width; ++j)
            sums[i][j] = Ops::multiply_add(element, lanes[j], sums[i][j]);
        }
        y += b_stride;
      } while (++x != end);
    }
#pragma GCC unroll 6
    for (int i = 0; i < Rows; ++i) {
#pragma GCC unroll 4
      for (int j = 0; j < Width; ++j) {
        T* const to = c + i * c_stride + j * Ops::lanes;
        store_bytes(to, tile.adds ? load_bytes<V>(to) + sums[i][j] : sums[i][j]);
      }
    }
  }
};

}  // namespace
}  // namespace einloom::detail
