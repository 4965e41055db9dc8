#pragma once

#include <complex>
#include <concepts>
#include <cstdint>
#include <optional>

namespace einloom {
namespace detail {

struct ScalarValue {
  std::complex<double> number;
  /// The two's complement bits of an integer, of which `number` is only the nearest double.
  std::optional<std::uint64_t> integer;
};

}  // namespace detail

/// A value for alpha, beta or `fill`. Integers are kept exactly.
class Scalar {
 public:
  template <std::integral T>
  Scalar(T value) : value_{static_cast<double>(value), static_cast<std::uint64_t>(value)} {}
  template <std::floating_point T>
  Scalar(T value) : value_{static_cast<double>(value), std::nullopt} {}
  template <std::floating_point T>
  Scalar(std::complex<T> value) : value_{std::complex<double>(value), std::nullopt} {}

  /// For the library's own use.
  friend const detail::ScalarValue& value_of(const Scalar& scalar) { return scalar.value_; }

 private:
  detail::ScalarValue value_;
};

}  // namespace einloom
