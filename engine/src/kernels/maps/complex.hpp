#pragma once

// The commonest operations on vectors of complex numbers, whose two parts lie side by side.

#include "kernels/maps/reducing.hpp"

namespace einloom::detail {
namespace {

/// Gives both lanes of each number one of its parts.
template <int Part>
struct BothFrom {
  static constexpr int source(int lane) { return lane / 2 * 2 + Part; }
};

/// The real parts of one vector with the imaginary parts of another.
template <int Lanes>
struct PartsOfTwo {
  static constexpr int source(int lane) { return lane + lane % 2 * Lanes; }
};

template <class Isa, class T>
struct ComplexFunctions {
  using Ops = Vectors<Isa, T>;
  using F = Functions<Isa, T>;
  using V = typename Ops::V;
  using Wide = __complex__ double;

  static constexpr bool has(Op op) {
    return op == Op::load || op == Op::negate || op == Op::exp || op == Op::abs || op == Op::conj ||
           (op >= Op::add && op <= Op::divide) || op == Op::scale || op == Op::where;
  }

  static V real(V x) { return shuffle<BothFrom<0>>(x, x); }
  static V imag(V x) { return shuffle<BothFrom<1>>(x, x); }
  static V swapped(V x) { return shuffle<Apart<1>>(x, x); }
  static V of_parts(V first, V second) { return shuffle<PartsOfTwo<Ops::lanes>>(first, second); }
  static V conj(V x) { return of_parts(x, -x); }

  /// In both lanes of each number: 0 if it is 0, and NaN if it is NaN.
  static V size(V x) { return F::abs(x) + swapped(F::abs(x)); }

  static V norm(V x) { return F::fma(real(x), real(x), imag(x) * imag(x)); }

  /// 0 where a norm is far from both ends of the range.
  static V unless_moderate(V norm) {
    constexpr T bound = F::is_double ? 0x1p900 : 0x1p100;
    return norm > 1 / bound ? (norm < bound ? V{} : F::of(1)) : F::of(1);
  }

  static V multiply(V x, V y) {
    const V crossed = F::rounded(imag(x) * swapped(y));
    return F::rounded(real(x) * y) + of_parts(-crossed, crossed);
  }

  template <class Scalar>
  [[gnu::noinline, gnu::cold]] static V by_numbers(V is_hard, V x, V y, V easy, Scalar scalar) {
    for (int lane = 0; lane < Ops::lanes; lane += 2) {
      if (is_hard[lane] == 0 && is_hard[lane + 1] == 0) continue;
      const Wide made = scalar(Wide{x[lane], x[lane + 1]}, Wide{y[lane], y[lane + 1]});
      easy[lane] = static_cast<T>(__real__ made);
      easy[lane + 1] = static_cast<T>(__imag__ made);
    }
    return easy;
  }

  /// `scalar` computes the numbers in which `is_hard` is not 0, in complex128.
  template <class Scalar>
  static V mended(V is_hard, V x, V y, V easy, Scalar scalar) {
    if (Ops::any(is_hard)) [[unlikely]]
      return by_numbers(is_hard, x, y, easy, scalar);
    return easy;
  }

  static V abs(V x) {
    return mended(size(x) == 0 ? V{} : unless_moderate(norm(x)), x, x,
                  of_parts(Ops::sqrt(norm(x)), V{}),
                  [](Wide a, Wide) { return Wide{__builtin_hypot(__real__ a, __imag__ a), 0}; });
  }

  static V divide(V x, V y) {
    const V is_hard = unless_moderate(norm(y)) + (size(x) == 0 ? V{} : unless_moderate(norm(x)));
    const V above = F::fma(real(y), x, conj(imag(y) * swapped(x)));
    return mended(is_hard, x, y, above / norm(y), [](Wide a, Wide b) { return a / b; });
  }

  static V exp(V x) {
    constexpr T largest = F::is_double ? 700 : 80;
    V is_hard{};
    const V turned =
        F::easy_sine(imag(x), typename F::Bits(of_parts(F::of(1), V{}) != 0) & 1, is_hard);
    const V easy = F::exp_of(typename F::Reduced(F::clamped(real(x), -largest, largest))) * turned;
    return mended(F::abs(real(x)) < largest ? is_hard : F::of(1), x, x, easy,
                  [](Wide a, Wide) { return __builtin_cexp(a); });
  }

  template <Op Kind>
  static V apply(V x, V y, V z) {
    if constexpr (Kind == Op::exp) return exp(x);
    if constexpr (Kind == Op::abs) return abs(x);
    if constexpr (Kind == Op::conj) return conj(x);
    if constexpr (Kind == Op::multiply) return multiply(x, y);
    if constexpr (Kind == Op::divide) return divide(x, y);
    if constexpr (Kind == Op::where) return size(x) != 0 ? y : z;
    if constexpr (Kind == Op::scale)
      return size(x) == 0 ? V{} : (size(y) == 0 ? (size(x) >= 0 ? V{} : size(x)) : multiply(x, y));
    if constexpr (Kind != Op::conj) return F::template apply<Kind>(x, y, z);
  }

  /// A kernel for real numbers, on twice as many.
  template <TileKernel Kernel>
  static void on_parts(const TileOp& op, std::byte* const* pointers, std::int64_t rows,
                       std::int64_t count, bool continues) {
    Kernel(op, pointers, rows, 2 * count, continues);
  }

  [[gnu::flatten]] static void sum_along(const TileOp& op, std::byte* const* pointers,
                                         std::int64_t rows, std::int64_t count, bool continues) {
    using Sum = Reducer<Isa, T, Reduction::sum, Summand::element>;
    constexpr std::int64_t bytes = 2 * sizeof(T);
    for (std::int64_t row = 0; row < rows; ++row) {
      std::byte* const to = pointers[op.out.pointer] + row * op.out.row_bytes;
      const Cursor<Isa, T> x(op.in[0], pointers, row);
      const V sum = Sum::template across<Ops::lanes / 2, 1>(Sum::of_row(x, x, count * bytes));
      const bool has_old = continues || (row > 0 && op.out.row_bytes == 0);
      for (int part = 0; part < 2; ++part) {
        std::byte* const place = to + part * sizeof(T);
        store_bytes(place, has_old ? load_bytes<T>(place) + sum[part] : +sum[part]);
      }
    }
  }
};

}  // namespace
}  // namespace einloom::detail
