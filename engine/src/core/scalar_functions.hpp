#pragma once

// What each operator does to one integer, real or complex number, as NumPy has it.

#include <cmath>
#include <complex>
#include <limits>

#include "core/numbers.hpp"
#include "core/operators.hpp"

namespace einloom::detail {

template <class T>
bool is_nan(T x) {
  return x != x;  // NOLINT(misc-redundant-expression)
}

template <class T>
bool is_less(T x, T y) {
  return x < y;
}

/// By the real parts, and then by the imaginary ones.
template <class T>
bool is_less(std::complex<T> x, std::complex<T> y) {
  return !is_nan(x) && !is_nan(y) && std::pair(x.real(), x.imag()) < std::pair(y.real(), y.imag());
}

/// Integers wrap.
template <std::integral T>
T arithmetic_on(Op op, T x, T y) {
  const auto [first, second] = std::pair<std::uint64_t, std::uint64_t>(x, y);
  if (op == Op::add || op == Op::subtract) return op == Op::add ? first + second : first - second;
  if (op == Op::multiply) return first * second;
  return op == Op::negate || (op == Op::abs && is_less(x, T{0})) ? 0 - first : first;
}

template <class T>
  requires(!std::integral<T>)
T common_arithmetic_on(Op op, T x, T y) {
  switch (op) {
    case Op::negate:
      return -x;
    case Op::exp:
      return std::exp(x);
    case Op::log:
      return std::log(x);
    case Op::sqrt:
      return std::sqrt(x);
    case Op::tanh:
      return std::tanh(x);
    case Op::sin:
      return std::sin(x);
    case Op::cos:
      return std::cos(x);
    case Op::abs:
      return std::abs(x);
    case Op::imag:
      return std::imag(x);
    case Op::add:
      return x + y;
    case Op::subtract:
      return x - y;
    case Op::divide:
      return x / y;
    default:
      return x;
  }
}

template <std::floating_point T>
T arithmetic_on(Op op, T x, T y) {
  switch (op) {
    case Op::log1p:
      return std::log1p(x);
    case Op::expm1:
      return std::expm1(x);
    case Op::erf:
      return std::erf(x);
    case Op::multiply:
      return x * y;
    case Op::power:
      return std::pow(x, y);
    default:
      return common_arithmetic_on(op, x, y);
  }
}

template <class T>
std::complex<T> arithmetic_on(Op op, std::complex<T> x, std::complex<T> y) {
  using Wide = std::complex<long double>;
  const auto [a, b] = std::pair(x.real(), x.imag());
  const bool is_small = std::abs(a) < T{0.5} && std::abs(b) < T{0.5};
  if (op == Op::multiply) return {a * y.real() - b * y.imag(), a * y.imag() + b * y.real()};
  if (op == Op::conj) return std::conj(x);
  if (op == Op::log1p) {
    if (!is_small) return std::log(std::complex(1 + a, b));
    return {std::log1p(a * (2 + a) + b * b) / 2, std::atan2(b, 1 + a)};
  }
  if (op == Op::expm1) {
    const T half = std::sin(b / 2);
    return {std::expm1(a) * std::cos(b) - 2 * half * half, std::exp(a) * std::sin(b)};
  }
  if (op != Op::power) return common_arithmetic_on(op, x, y);
  if (y == T{0}) return 1;
  if (x == T{0}) return y.real() > 0 ? x : std::complex<T>(NAN, NAN);
  // The exponential magnifies the logarithm's rounding.
  return std::complex<T>(std::exp(Wide(y) * std::log(Wide(x))));
}

/// An operator of fewer than three arguments ignores the rest.
template <class T>
[[gnu::always_inline]] inline T apply_to_scalars(Op op, T x, T y, T z) {
  using Part = decltype(std::real(std::conditional_t<std::integral<T>, double, T>{}));
  switch (op) {
    case Op::less:
      return is_less(x, y) ? T(1) : T(0);
    case Op::less_equal:
      return is_less(x, y) || x == y ? T(1) : T(0);
    case Op::equal:
      return x == y ? T(1) : T(0);
    case Op::not_equal:
      return x != y ? T(1) : T(0);
    case Op::maximum:
      return is_nan(x) || is_less(y, x) ? x : y;
    case Op::minimum:
      return is_nan(x) || is_less(x, y) ? x : y;
    case Op::where:
      return x != T(0) ? y : z;
    case Op::scale:
      return x == T(0) || (y == T(0) && !is_nan(x)) ? T(0) : arithmetic_on(Op::multiply, x, y);
    case Op::mark:
      if (x == y || is_nan(x)) return z;
      if constexpr (std::integral<T>) {
        return std::numeric_limits<std::int64_t>::max();
      } else {
        return std::numeric_limits<Part>::infinity();
      }
    default:
      return arithmetic_on(op, x, y);
  }
}

}  // namespace einloom::detail
