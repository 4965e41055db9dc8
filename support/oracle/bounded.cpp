#include "oracle/bounded.hpp"

#include <bit>
#include <limits>

#include "oracle/expectation.hpp"
#include "reference/maps.hpp"

namespace einloom::oracle {
namespace {

using detail::is_nan;
using detail::Op;
using reference::Complex;
using reference::Real;

constexpr double function_units = 4;

/// NumPy takes whole powers of complex numbers up to this by products, and each one rounds.
constexpr double max_complex_products = 100;

Real narrowed(Real x, DType type) {
  return type == DType::float32 ? static_cast<float>(x) : static_cast<double>(x);
}

double unit_at(Real x, const Format& format) {
  const auto size = static_cast<double>(std::min<Real>(std::abs(x), format.largest));
  return std::max(std::exp2(std::logb(size)) * format.epsilon, format.smallest);
}

/// Calls `visit` with the numbers in reach at which an operation can be least or greatest.
template <class Visit>
void for_each_extreme(const Bounded& x, const Visit& visit) {
  const Real middle = x.value.real();
  visit(middle);
  if (x.error == 0) {
    if (middle == 0 && x.has_any_sign) visit(-middle);
    return;
  }
  visit(middle - x.error);
  visit(middle + x.error);
  for (const Real turn : {0.0L, -0.0L, 1.0L, -1.0L}) {
    if (std::abs(middle - turn) <= x.error) visit(turn);
  }
}

/// Rounding keeps order, so the rounded results at the extremes enclose all others.
Bounded real_result(Op op, DType type, const Bounded& x, const Bounded& y, Number value) {
  const Format format = format_of(type);
  const bool is_function = (is_analytic(op) && op != Op::sqrt) || op == Op::power;
  if ((op == Op::sin || op == Op::cos) && x.error > 0 && x.is_finite())
    return {value, x.error + (function_units + 1) * unit_at(std::abs(value) + x.error, format)};
  // Between two exponents lie whole ones and others.
  if (op == Op::power && y.error > 0 && x.value.real() < x.error && !x.is_surely_nan(type))
    return {value, undetermined};

  Bounded result{value};
  const auto enclose = [&](Real found) {
    if (found == value.real()) {
      result.has_any_sign |= std::signbit(found) != std::signbit(value.real());
    } else if (!is_nan(found) || !is_nan(value)) {
      const auto distance = static_cast<double>(std::abs(found - value.real()));
      result.error = is_nan(distance) ? undetermined : std::max(result.error, distance);
    }
  };
  const auto is_special = [](Real number) { return number == 0 || !std::isfinite(number); };
  for_each_extreme(x, [&](Real first) {
    for_each_extreme(y, [&](Real second) {
      const Real exact = reference::applied(op, type, first, second, Real{});
      enclose(narrowed(exact, type));
      // The values at 0 and infinity, and the logarithm of 1, are as NumPy has them.
      if (!is_function || is_special(exact) || is_special(first)) return;
      const Real slack = function_units * unit_at(exact, format);
      for (const Real moved : {exact - slack, exact + slack}) enclose(narrowed(moved, type));
    });
  });
  if (op == Op::maximum || op == Op::minimum) result.has_any_sign |= x.value == y.value;
  return result;
}

/// How far the logarithm moves: anywhere, if 0 or the negative axis is in reach.
double error_of_log(const Bounded& x, bool has_cut = true) {
  const double size = std::abs(x.value);
  const bool may_cross = (x.error > 0 || x.has_any_sign) && std::abs(x.value.imag()) <= x.error;
  if (size <= x.error || (has_cut && may_cross && x.value.real() < 0)) return undetermined;
  return -std::log1p(-x.error / size);
}

/// What the arguments' errors make of a complex result, by the largest derivative in reach.
double passed_error(Op op, const Bounded& x, const Bounded& y, double size) {
  const double first = std::abs(x.value);
  const double second = std::abs(y.value);
  switch (op) {
    case Op::multiply:
      return first * y.error + second * x.error + x.error * y.error;
    case Op::divide:
      return second <= y.error ? undetermined : (x.error + size * y.error) / (second - y.error);
    case Op::exp:
    case Op::expm1:
      return std::exp(x.value.real() + x.error) * x.error;
    case Op::sin:
    case Op::cos:
      return std::cosh(std::abs(x.value.imag()) + x.error) * x.error;
    case Op::tanh: {
      const double least =
          std::abs(std::cosh(x.value)) - std::cosh(std::abs(x.value.real()) + x.error) * x.error;
      return x.error == 0 ? 0 : least > 0 ? x.error / (least * least) : undetermined;
    }
    case Op::log:
      return error_of_log(x);
    case Op::log1p:
      return error_of_log({x.value + 1.0, x.error, x.has_any_sign});
    case Op::sqrt:
      return first <= x.error ? 3 * std::sqrt(x.error) : size * std::expm1(error_of_log(x) / 2);
    case Op::power: {
      const bool is_whole = y.error == 0 && y.value == std::trunc(y.value.real());
      if (first <= x.error && is_whole && y.value.real() >= 0)
        return second == 0 ? 0 : 2 * std::pow(first + x.error, second);
      const double moved = error_of_log(x, !is_whole);
      return size * std::expm1(second * moved + y.error * (std::abs(std::log(x.value)) + moved));
    }
    default:
      return x.error + y.error;
  }
}

Bounded complex_result(Op op, DType type, const Bounded& x, const Bounded& y, Number value) {
  const Format format = format_of(type);
  const double size = std::abs(value);
  Bounded result{value, passed_error(op, x, y, size), x.has_any_sign || y.has_any_sign};
  const bool is_by_parts = op == Op::add || op == Op::subtract || op == Op::negate ||
                           op == Op::conj || op == Op::imag || op == Op::convert;
  if (is_by_parts && result.error == 0) return result;
  if (op == Op::divide && x.value == 0.0 && y.value == 0.0 && x.error + y.error == 0)
    return {value};
  result.has_any_sign = true;
  const bool is_exact_product =
      op == Op::multiply && holds_multiples(type, 2 * size, grain_of(x.value) * grain_of(y.value));
  double units = is_by_parts ? 1 : is_exact_product || x.value == 0.0 ? 0 : function_units;
  if (op == Op::power && y.value == std::trunc(y.value.real()) &&
      std::abs(y.value) <= max_complex_products)
    units += std::abs(y.value);
  if (op == Op::cos || op == Op::exp || result.error > 0) units = std::max(units, function_units);
  result.error += units * (format.epsilon * (size + result.error) + format.smallest);
  // Which parts of an infinite complex number are NaN depends on how it is reached.
  if (!x.is_finite() || !y.is_finite() || !(size + result.error < format.largest))
    result.error = undetermined;
  return result;
}

}  // namespace

double grain_of(Number number) {
  if (number.imag() != 0) return std::min(grain_of(number.real()), grain_of(number.imag()));
  if (number == 0.0 || !std::isfinite(number.real())) return HUGE_VAL;
  int exponent = 0;
  const double digits = std::ldexp(std::frexp(std::abs(number.real()), &exponent),
                                   std::numeric_limits<double>::digits);
  return std::ldexp(1.0, exponent - std::numeric_limits<double>::digits +
                             std::countr_zero(static_cast<std::uint64_t>(digits)));
}

bool holds_multiples(DType type, double size, double grain) {
  const Format format = format_of(type);
  return grain >= format.smallest && size * format.epsilon < 2 * grain;
}

bool may_swap(const Bounded& x, const Bounded& y) {
  const double reach = x.error + y.error;
  return reach > 0 && std::abs(x.value.real() - y.value.real()) <= reach;
}

Bounded bounded_result(Op op, DType type, const Bounded& x, const Bounded& y, const Bounded& z) {
  if (op == Op::where) {
    Bounded taken = x.value != 0.0 ? y : z;
    if (x.error > 0) taken.error = undetermined;
    return taken;
  }
  const Number value(reference::rounded(
      reference::applied(op, type, Complex(x.value), Complex(y.value), Complex()), type));
  const bool is_complex = detail::is_complex(type);
  const bool keeps_nan = op != Op::power && op != Op::maximum && op != Op::minimum;
  if ((x.is_surely_nan(type) || y.is_surely_nan(type)) && keeps_nan) return {value};
  if (!x.is_determined() || !y.is_determined()) return {value, undetermined};
  if (is_comparison(op)) return {value, may_swap(x, y) ? undetermined : 0};
  if (!is_complex) return real_result(op, type, x, y, value);
  if (op != Op::maximum && op != Op::minimum) return complex_result(op, type, x, y, value);
  if (!x.is_finite() || !y.is_finite())
    return {value, x.error + y.error > 0 ? undetermined : 0, true};
  const double apart = may_swap(x, y) ? std::abs(x.value - y.value) : 0;
  return {value, apart + std::max(x.error, y.error), true};
}

Bounded regrouped_result(Op op, DType type, const Bounded& x, const Bounded& y) {
  Bounded result = bounded_result(op, type, x, y);
  result.has_any_sign = true;
  if (!result.is_finite()) {
    // Another order may stay in range, or sum the 0 away before it meets infinity.
    const bool is_inherited = is_nan(result.value)
                                  ? x.is_surely_nan(type) || y.is_surely_nan(type)
                                  : !x.is_finite() || !y.is_finite() || y.value == 0.0;
    if (!is_inherited) result.error = undetermined;
    return result;
  }
  const double size = std::abs(result.value);
  const bool has_exact_reciprocal = y.value.imag() == 0 && grain_of(y.value) == std::abs(y.value);
  const double grain = op == Op::multiply     ? grain_of(x.value) * grain_of(y.value)
                       : has_exact_reciprocal ? grain_of(x.value) / grain_of(y.value)
                                              : 0;
  if (x.value == 0.0 || !y.is_finite() || holds_multiples(type, size, grain)) return result;
  const Format format = format_of(type);
  result.error += 2 * (format.epsilon * size + format.smallest);
  return result;
}

}  // namespace einloom::oracle
