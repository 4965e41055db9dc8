#pragma once

// The element types and the one definition of how a value converts between them.

#include <bit>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "einloom/dtype.hpp"

namespace einloom::detail {

/// A stored bool. Any byte but 0 is true, where loading it as `bool` would be undefined.
struct BoolByte {
  std::uint8_t byte;
};

template <class T>
inline constexpr bool is_complex_type = is_one_of<T, std::complex<float>, std::complex<double>>;

template <class T>
inline constexpr bool is_half_type = is_one_of<T, Float16, BFloat16>;

inline float widen(BFloat16 value) { return std::bit_cast<float>(std::uint32_t{value.bits} << 16); }

inline float widen(Float16 value) {
  const std::uint32_t magnitude = value.bits & 0x7fffU;
  const std::uint32_t sign = (value.bits & 0x8000U) << 16;
  std::uint32_t bits = (magnitude << 13) + (magnitude >= 0x7c00U ? 224U << 23 : 112U << 23);
  if (magnitude < 0x400U) {
    bits = std::bit_cast<std::uint32_t>(static_cast<float>(magnitude) * 0x1p-24F);
  }
  return std::bit_cast<float>(sign | bits);
}

/// Rounds to nearest, ties to even, in one step: going through float32 would round twice.
template <class Half>
Half round_to_half(double value) {
  constexpr int fraction_bits = std::is_same_v<Half, Float16> ? 10 : 7;
  constexpr int bias = std::is_same_v<Half, Float16> ? 15 : 127;
  constexpr std::uint64_t infinity = std::uint64_t{2 * bias + 1} << fraction_bits;
  const auto bits = std::bit_cast<std::uint64_t>(value);
  const int exponent = static_cast<int>((bits >> 52) & 0x7ff) - 1023 + bias;
  const int dropped = 52 - fraction_bits + (exponent < 1 ? 1 - exponent : 0);
  std::uint64_t magnitude = 0;
  if (std::isnan(value)) {
    magnitude = infinity | (1U << (fraction_bits - 1));
  } else if (exponent > 2 * bias) {
    magnitude = infinity;
  } else if (dropped < 54) {
    const std::uint64_t significand = (bits & ((1ULL << 52) - 1)) | (1ULL << 52);
    const std::uint64_t odd = (significand >> dropped) & 1;
    // The leading 1, and any carry from rounding, add into the exponent field.
    magnitude = (significand + (1ULL << (dropped - 1)) - 1 + odd) >> dropped;
    if (exponent > 1) magnitude += static_cast<std::uint64_t>(exponent - 1) << fraction_bits;
  }
  return {static_cast<std::uint16_t>((bits >> 63 << 15) | magnitude)};
}

/// Truncates to 64 bits. What no 64-bit integer holds, NaN included, becomes the lowest int64.
template <class Float>
std::uint64_t truncate_to_integer(Float value) {
  if (value >= Float{0} && value < static_cast<Float>(0x1p64)) {
    return static_cast<std::uint64_t>(value);
  }
  if (value < Float{0} && value > static_cast<Float>(-0x1p63)) {
    return static_cast<std::uint64_t>(static_cast<std::int64_t>(value));
  }
  return 1ULL << 63;
}

/// Converts as NumPy's unsafe cast does, with no undefined behaviour.
template <class To, class From>
To convert(From value) {
  if constexpr (std::is_same_v<From, BoolByte>) {
    return convert<To>(static_cast<std::uint8_t>(value.byte != 0));
  } else if constexpr (std::is_same_v<To, From>) {
    return value;
  } else if constexpr (is_half_type<From>) {
    return convert<To>(widen(value));
  } else if constexpr (std::is_same_v<To, BoolByte>) {
    return {static_cast<std::uint8_t>(value != From{})};
  } else if constexpr (requires { typename To::value_type; }) {
    using Part = typename To::value_type;
    if constexpr (std::is_arithmetic_v<From>) {
      return {static_cast<Part>(value), Part{0}};
    } else {
      return {static_cast<Part>(value.real()), static_cast<Part>(value.imag())};
    }
  } else if constexpr (!std::is_arithmetic_v<From>) {
    return convert<To>(value.real());
  } else if constexpr (is_half_type<To>) {
    return round_to_half<To>(static_cast<double>(value));
  } else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    return static_cast<To>(truncate_to_integer(value));
  } else {
    return static_cast<To>(value);
  }
}

/// Calls `function` with a zero of the type that stores `dtype`.
template <class Function>
decltype(auto) visit_dtype(DType dtype, Function&& function) {
  // clang-format off
  switch (dtype) {
    // NOLINTBEGIN(bugprone-branch-clone): the branches differ in type.
    case DType::boolean: return function(BoolByte{});
    case DType::int8: return function(std::int8_t{});
    case DType::int16: return function(std::int16_t{});
    case DType::int32: return function(std::int32_t{});
    case DType::int64: return function(std::int64_t{});
    case DType::uint8: return function(std::uint8_t{});
    case DType::uint16: return function(std::uint16_t{});
    case DType::uint32: return function(std::uint32_t{});
    case DType::uint64: return function(std::uint64_t{});
    case DType::float16: return function(Float16{});
    case DType::bfloat16: return function(BFloat16{});
    case DType::float32: return function(float{});
    case DType::float64: return function(double{});
    case DType::complex64: return function(std::complex<float>{});
    case DType::complex128: break;
    // NOLINTEND(bugprone-branch-clone)
  }
  // clang-format on
  return function(std::complex<double>{});
}

}  // namespace einloom::detail
