#pragma once

// Reductions of a tile, whose running results stay in registers.

#include "kernels/maps/elementwise.hpp"
#include "kernels/maps/functions.hpp"

namespace einloom::detail {
namespace {

/// Exchanges the lanes that lie `Distance` apart.
template <int Distance>
struct Apart {
  static constexpr int source(int lane) { return lane ^ Distance; }
};

template <class Isa, class T, Reduction Kind, Summand Form>
class Reducer {
  using Ops = Vectors<Isa, T>;
  using F = Functions<Isa, T>;
  using V = typename Ops::V;
  using Reader = Cursor<Isa, T>;

 public:
  static constexpr T identity = Kind == Reduction::sum   ? 0
                                : Kind == Reduction::min ? F::infinity
                                                         : -F::infinity;

  static V joined(V x, V y) {
    if constexpr (Kind == Reduction::sum) return x + y;
    return Kind == Reduction::min ? F::minimum(y, x) : F::maximum(y, x);
  }

  /// Every lane gets the result of all, or of those that lie at even distances.
  template <int Distance = Ops::lanes / 2, int LeftApart = 0>
  static V across(V x) {
    if constexpr (Distance == LeftApart) {
      return x;
    } else {
      return across<Distance / 2, LeftApart>(joined(x, shuffle<Apart<Distance>>(x, x)));
    }
  }

  /// The lanes of a row's result are still to be joined.
  static V of_row(Reader x, Reader y, std::int64_t bytes) {
    V sums[chains];
#pragma GCC unroll 4
    for (V& sum : sums) sum = F::of(identity);
    for (; bytes >= chains * Isa::bytes; bytes -= chains * Isa::bytes) {
#pragma GCC unroll 4
      for (V& sum : sums) sum = taken(sum, x.next(), y.next());
    }
    for (; bytes >= Isa::bytes; bytes -= Isa::bytes) sums[0] = taken(sums[0], x.next(), y.next());
    if (bytes > 0)
      sums[1] = taken(sums[1], Ops::padded(x.last(bytes), bytes, identity), y.last(bytes));
    return joined(joined(sums[0], sums[1]), joined(sums[2], sums[3]));
  }

  [[gnu::flatten]] static void along(const TileOp& given, std::byte* const* pointers,
                                     std::int64_t rows, std::int64_t count, bool continues) {
    const TileOp op = given;
    std::byte* to = pointers[op.out.pointer];
    const auto of = [&](std::int64_t row) {
      return of_row({op.in[0], pointers, row}, {op.in[second], pointers, row}, count * sizeof(T));
    };
    for (std::int64_t row = 0; row < rows; to += op.out.row_bytes) {
      V sum = of(row++);
      while (op.out.row_bytes == 0 && row < rows) sum = joined(sum, of(row++));
      sum = across(sum);
      store_bytes(to, +(continues ? joined(F::of(load_bytes<T>(to)), sum) : sum)[0]);
    }
  }

  /// Of a second input without lanes, it reads only each row's first element.
  [[gnu::flatten]] static void down(const TileOp& given, std::byte* const* pointers,
                                    std::int64_t rows, std::int64_t count, bool continues) {
    Columns columns{given,
                    {given.in[0], pointers, 0},
                    {given.in[second], pointers, 0},
                    pointers[given.out.pointer],
                    rows,
                    continues};
    std::int64_t bytes = count * static_cast<std::int64_t>(sizeof(T));
    for (; bytes >= 8 * Isa::bytes; bytes -= 8 * Isa::bytes) columns.template take<8>(0);
    for (; bytes >= 4 * Isa::bytes; bytes -= 4 * Isa::bytes) columns.template take<4>(0);
    for (; bytes >= 2 * Isa::bytes; bytes -= 2 * Isa::bytes) columns.template take<2>(0);
    for (; bytes > 0; bytes -= Isa::bytes) columns.template take<1>(bytes < Isa::bytes ? bytes : 0);
  }

 private:
  static constexpr int chains = 4;
  static constexpr int second = Form == Summand::element ? 0 : 1;

  static V taken(V sum, V x, V y) {
    if constexpr (Form == Summand::product) return F::fma(x, y, sum);
    if constexpr (Form == Summand::squared_difference) return F::fma(x - y, x - y, sum);
    return joined(sum, Form == Summand::absolute_difference ? F::abs(x - y) : x);
  }

  struct Columns {
    const TileOp& op;
    Reader x;
    Reader y;
    std::byte* to;
    std::int64_t rows;
    bool continues;

    /// So many vectors of each row, or unless `part` is 0, so many bytes.
    template <int Width>
    void take(std::int64_t part) {
      const auto load = [&](const std::byte* from) {
        return Width == 1 && part > 0 ? Ops::load_first(from, part) : Ops::load(from);
      };
      V sums[Width];
#pragma GCC unroll 8
      for (V& sum : sums) sum = F::of(identity);
      const auto add_rows = [&](std::int64_t x_step, bool y_has_lanes) {
        const std::byte* first = x.at;
        const std::byte* other = y.at;
        const std::int64_t x_row = op.in[0].row_bytes;
        const std::int64_t y_row = op.in[second].row_bytes;
        for (std::int64_t left = rows; left > 0; --left) {
#pragma GCC unroll 8
          for (int at = 0; at < Width; ++at) {
            sums[at] =
                taken(sums[at], load(first + at * x_step),
                      y_has_lanes ? load(other + at * Isa::bytes) : F::of(load_bytes<T>(other)));
          }
          first += x_row;
          other += y_row;
        }
      };
      if (x.step == 0) {
        add_rows(0, false);
      } else {
        y.step == 0 ? add_rows(Isa::bytes, false) : add_rows(Isa::bytes, true);
      }
#pragma GCC unroll 8
      for (const V sum : sums) {
        const V all = continues ? joined(load(to), sum) : sum;
        Width == 1 && part > 0 ? Ops::store_first(to, all, part) : Ops::store(to, all);
        to += Isa::bytes;
      }
      x.at += Width * x.step;
      y.at += Width * y.step;
    }
  };
};

/// Its results lie in buffers, which have room for whole vectors.
template <class Isa, class T>
struct LogSumExp {
  using Ops = Vectors<Isa, T>;
  using F = Functions<Isa, T>;
  using V = typename Ops::V;
  using Reader = Cursor<Isa, T>;
  using Largest = Reducer<Isa, T, Reduction::max, Summand::element>;
  using Sum = Reducer<Isa, T, Reduction::sum, Summand::element>;

  /// A sum that was relative to `old`. While that is -inf the sum is 0, and must stay so.
  static V rescaled(V sum, V old, V shift) { return sum * F::exp(old - shift); }

  [[gnu::flatten]] static void along(const TileOp& given, std::byte* const* pointers,
                                     std::int64_t rows, std::int64_t count, bool continues) {
    const TileOp op = given;
    for (std::int64_t row = 0; row < rows; ++row) {
      std::byte* const tops = pointers[op.out.pointer] + row * op.out.row_bytes;
      std::byte* const sums = pointers[op.in[2].pointer] + row * op.out.row_bytes;
      const bool has_old = continues || (row > 0 && op.out.row_bytes == 0);
      const V old = F::of(has_old ? load_bytes<T>(tops) : -F::infinity);
      std::int64_t bytes = count * static_cast<std::int64_t>(sizeof(T));
      Reader x(op.in[0], pointers, row);
      const V top = F::maximum(old, Largest::across(Largest::of_row(x, x, bytes)));
      const V shift = F::finite_or_zero(top);
      V sum{};
#pragma GCC unroll 4
      for (; bytes >= Isa::bytes; bytes -= Isa::bytes) sum += F::exp(x.next() - shift);
      if (bytes > 0) sum += F::exp(Ops::padded(x.last(bytes), bytes, -F::infinity) - shift);
      sum = Sum::across(sum);
      if (has_old) sum += rescaled(F::of(load_bytes<T>(sums)), old, shift);
      store_bytes(tops, +top[0]);
      store_bytes(sums, +sum[0]);
    }
  }

  [[gnu::flatten]] static void down(const TileOp& given, std::byte* const* pointers,
                                    std::int64_t rows, std::int64_t count, bool continues) {
    const std::int64_t bytes = count * static_cast<std::int64_t>(sizeof(T));
    constexpr std::int64_t wide = side_by_side<Isa> * Isa::bytes;
    std::int64_t at = 0;
    for (; bytes - at >= wide; at += wide)
      take_columns<side_by_side<Isa>>(given, pointers, rows, at, wide, continues);
    for (; at < bytes; at += Isa::bytes)
      take_columns<1>(given, pointers, rows, at, bytes - at, continues);
  }

  template <int Width>
  static void take_columns(const TileOp& op, std::byte* const* pointers, std::int64_t rows,
                           std::int64_t at, std::int64_t left, bool continues) {
    std::byte* const tops = pointers[op.out.pointer] + at;
    std::byte* const sums = pointers[op.in[2].pointer] + at;
    const Reader x(op.in[0], pointers, 0);
    const std::int64_t row_bytes = op.in[0].row_bytes;
    const auto for_each_vector = [](const auto& work) {
#pragma GCC unroll 4
      for (int vector = 0; vector < Width; ++vector) work(vector, vector * Isa::bytes);
    };
    const auto element = [&](std::int64_t row, int vector) {
      const std::byte* const from = x.at + row * row_bytes + (at / Isa::bytes + vector) * x.step;
      return Width > 1 || left >= Isa::bytes ? Ops::load(from) : Ops::load_first(from, left);
    };
    V top[Width];
    V sum[Width];
    for_each_vector([&](int v, int offset) {
      top[v] = continues ? Ops::load(tops + offset) : F::of(-F::infinity);
    });
    // A NaN may pass unseen here, since it makes the sum NaN.
    for (std::int64_t row = 0; row < rows; ++row)
      for_each_vector(
          [&](int v, int) { top[v] = element(row, v) > top[v] ? element(row, v) : top[v]; });
    for_each_vector([&](int v, int offset) {
      const V shift = F::finite_or_zero(top[v]);
      sum[v] =
          continues ? rescaled(Ops::load(sums + offset), Ops::load(tops + offset), shift) : V{};
      Ops::store(tops + offset, top[v]);
      top[v] = shift;
    });
    for (std::int64_t row = 0; row < rows; ++row)
      for_each_vector([&](int v, int) { sum[v] += F::exp(element(row, v) - top[v]); });
    for_each_vector([&](int v, int offset) { Ops::store(sums + offset, sum[v]); });
  }

  static V finished(V top, V sum, V /*unused*/) { return F::finite_or_zero(top) + F::log(sum); }
};

}  // namespace
}  // namespace einloom::detail
