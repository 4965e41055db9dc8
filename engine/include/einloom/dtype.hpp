#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace einloom {

/// The type of a tensor's elements.
enum class DType : std::uint8_t {
  boolean,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float16,
  bfloat16,
  float32,
  float64,
  complex64,
  complex128,
};

/// An IEEE 754 half-precision number, as stored.
struct Float16 {
  std::uint16_t bits;
};

/// The upper half of a float32, as stored.
struct BFloat16 {
  std::uint16_t bits;
};

/// Bytes per element.
std::size_t size_of(DType dtype);

/// NumPy's name for the dtype, such as "float32" or "bool".
std::string_view name_of(DType dtype);

namespace detail {

template <class T, class... Candidates>
inline constexpr bool is_one_of = (std::is_same_v<T, Candidates> || ...);

template <class T>
concept Element = (std::is_integral_v<T> && sizeof(T) <= 8) ||
                  is_one_of<std::remove_cv_t<T>, Float16, BFloat16, float, double,
                            std::complex<float>, std::complex<double>>;

// Integers go by size and sign, since `long` and `long long` are distinct types of one dtype.
template <Element Qualified>
constexpr DType dtype_of() {
  using T = std::remove_cv_t<Qualified>;
  if constexpr (std::is_same_v<T, bool>) {
    return DType::boolean;
  } else if constexpr (std::is_integral_v<T>) {
    constexpr int log2_size = sizeof(T) == 8 ? 3 : sizeof(T) / 2;
    constexpr DType narrowest = std::is_signed_v<T> ? DType::int8 : DType::uint8;
    return static_cast<DType>(static_cast<int>(narrowest) + log2_size);
  } else if constexpr (is_one_of<T, Float16, BFloat16>) {
    return std::is_same_v<T, Float16> ? DType::float16 : DType::bfloat16;
  } else if constexpr (std::is_floating_point_v<T>) {
    return std::is_same_v<T, float> ? DType::float32 : DType::float64;
  } else {
    return std::is_same_v<T, std::complex<float>> ? DType::complex64 : DType::complex128;
  }
}

}  // namespace detail
}  // namespace einloom
