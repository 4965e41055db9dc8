#pragma once

// Floating-point numbers whose exponent is an integer of its own.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <type_traits>

namespace einloom::detail {

/// mantissa * 2^exponent. A normalised mantissa is 0, not finite, or of a magnitude in [1, 2).
struct Extended {
  /// Both fit the 32 bits in which a float32's exponent is stored.
  static constexpr std::int64_t exponent_of_zero = INT32_MIN;
  static constexpr std::int64_t max_exponent = 1 << 28;

  double mantissa = 0;
  std::int64_t exponent = exponent_of_zero;
};

/// In a temporary, where it is rounded to the digits that it has in an ordinary run.
template <class Real>
struct StoredExtended {
  Real mantissa;
  std::conditional_t<sizeof(Real) == 4, std::int32_t, std::int64_t> exponent;

  StoredExtended(Extended x)
      : mantissa(static_cast<Real>(x.mantissa)),
        exponent(static_cast<decltype(exponent)>(x.exponent)) {}
  operator Extended() const { return {mantissa, exponent}; }
};

/// Never 0, which would turn an infinity into NaN. The power is at most 0.
inline double small_power_of_two(std::int64_t power) {
  return std::bit_cast<double>((std::max<std::int64_t>(power, -1000) + 1023) << 52);
}

inline Extended normalised(double value, std::int64_t exponent = 0) {
  constexpr std::uint64_t field = std::uint64_t{0x7ff} << 52;
  const auto bits = std::bit_cast<std::uint64_t>(value);
  const auto biased = static_cast<std::int64_t>((bits & field) >> 52);
  if (biased == 0x7ff) return {value, 0};
  if (biased == 0) return value == 0 ? Extended{value} : normalised(value * 0x1p64, exponent - 64);
  return {std::bit_cast<double>((bits & ~field) | std::uint64_t{1023} << 52),
          std::clamp(exponent + biased - 1023, -Extended::max_exponent, Extended::max_exponent)};
}

inline double to_double(Extended x) {
  if (std::abs(x.exponent) > 1000)
    return std::ldexp(x.mantissa, std::clamp<std::int64_t>(x.exponent, -5000, 5000));
  return x.mantissa * std::bit_cast<double>((x.exponent + 1023) << 52);
}

inline Extended operator-(Extended x) { return {-x.mantissa, x.exponent}; }

inline Extended operator*(Extended x, Extended y) {
  return {x.mantissa * y.mantissa, x.exponent + y.exponent};
}

inline Extended operator+(Extended x, Extended y) {
  if (x.mantissa == 0) return {x.mantissa + y.mantissa, y.exponent};
  if (x.exponent < y.exponent) std::swap(x, y);
  return {x.mantissa + y.mantissa * small_power_of_two(y.exponent - x.exponent), x.exponent};
}

/// A real number, or the two parts of a complex one.
template <std::size_t Parts>
using ExtendedNumber = std::array<Extended, Parts>;

template <std::size_t Parts>
ExtendedNumber<Parts> operator+(ExtendedNumber<Parts> x, const ExtendedNumber<Parts>& y) {
  for (std::size_t part = 0; part < Parts; ++part) x[part] = x[part] + y[part];
  return x;
}

template <std::size_t Parts>
ExtendedNumber<Parts> operator*(ExtendedNumber<Parts> x, Extended real) {
  for (Extended& part : x) part = part * real;
  return x;
}

template <std::size_t Parts>
ExtendedNumber<Parts> operator*(const ExtendedNumber<Parts>& x, const ExtendedNumber<Parts>& y) {
  if constexpr (Parts == 1) {
    return {x[0] * y[0]};
  } else {
    return {x[0] * y[0] + -(x[1] * y[1]), x[0] * y[1] + x[1] * y[0]};
  }
}

}  // namespace einloom::detail
