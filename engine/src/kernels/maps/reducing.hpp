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

  /// Every lane gets the result of all.
  template <int Distance = Ops::lanes / 2>
  static V across(V x) {
    if constexpr (Distance == 0) {
      return x;
    } else {
      return across<Distance / 2>(joined(x, shuffle<Apart<Distance>>(x, x)));
    }
  }

  /// The lanes of a row's result are still to be joined.
  static V of_row(Reader x, Reader y, std::int64_t bytes) {
    V sums[chains];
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
    TileOp op;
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
      for (V& sum : sums) sum = F::of(identity);
      const auto add_rows = [&](std::int64_t x_step, std::int64_t y_step) {
        const std::byte* first = x.at;
        const std::byte* other = y.at;
        for (std::int64_t left = rows; left > 0; --left) {
#pragma GCC unroll 8
          for (int at = 0; at < Width; ++at)
            sums[at] = taken(sums[at], load(first + at * x_step), load(other + at * y_step));
          first += op.in[0].row_bytes;
          other += op.in[second].row_bytes;
        }
      };
      // With steps that are known, a splat is loaded once for all the vectors.
      if (x.step == 0) {
        add_rows(0, 0);
      } else {
        y.step == 0 ? add_rows(Isa::bytes, 0) : add_rows(Isa::bytes, Isa::bytes);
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
    const TileOp op = given;
    const std::int64_t bytes = count * static_cast<std::int64_t>(sizeof(T));
    for (std::int64_t at = 0; at < bytes; at += Isa::bytes) {
      std::byte* const tops = pointers[op.out.pointer] + at;
      std::byte* const sums = pointers[op.in[2].pointer] + at;
      const std::byte* const first = pointers[op.in[0].pointer] + (op.in[0].has_lanes ? at : 0);
      const auto element = [&](std::int64_t row) {
        const std::byte* const from = first + row * op.in[0].row_bytes;
        return bytes - at >= Isa::bytes ? Ops::load(from) : Ops::load_first(from, bytes - at);
      };
      // A NaN may pass unseen here, since it makes the sum NaN.
      V top = continues ? Ops::load(tops) : F::of(-F::infinity);
      for (std::int64_t row = 0; row < rows; ++row) top = element(row) > top ? element(row) : top;
      const V shift = F::finite_or_zero(top);
      V sum = continues ? rescaled(Ops::load(sums), Ops::load(tops), shift) : V{};
      for (std::int64_t row = 0; row < rows; ++row) sum += F::exp(element(row) - shift);
      Ops::store(tops, top);
      Ops::store(sums, sum);
    }
  }

  static V finished(V top, V sum, V /*unused*/) { return F::finite_or_zero(top) + F::log(sum); }
};

}  // namespace
}  // namespace einloom::detail
