#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>

#include "einloom/detail/fixed_scalars.hpp"
#include "einloom/tensor.hpp"

namespace einloom {

/// A row-major tensor whose shape is part of its type. It is an aggregate, as `std::array` is:
/// `Fixed<double, 3, 3> f{}` holds zeros, and indices are not checked.
template <class T, std::size_t... Shape>
struct Fixed {
  static_assert(((Shape > 0) && ...), "einloom: a Fixed has no axis of size 0");

  using value_type = T;
  T values[(Shape * ... * 1)];

  static constexpr std::size_t rank() { return sizeof...(Shape); }
  static constexpr std::size_t size() { return (Shape * ... * 1); }
  static constexpr std::size_t extent(std::size_t axis) {
    return std::array<std::size_t, rank()>{Shape...}[axis];
  }

  /// For a `Plan` or a `Program`.
  static Layout layout()
    requires detail::Element<T>
  {
    return {detail::dtype_of<T>(), {Shape...}};
  }

  constexpr T* data() { return values; }
  constexpr const T* data() const { return values; }

  template <std::integral... Index>
  constexpr T& operator()(Index... indices) {
    return values[position(indices...)];
  }
  template <std::integral... Index>
  constexpr const T& operator()(Index... indices) const {
    return values[position(indices...)];
  }

  friend constexpr bool operator==(const Fixed& left, const Fixed& right) {
    return std::equal(left.values, left.values + size(), right.values);
  }

  constexpr Fixed& operator+=(const Fixed& other) {
    return update(
        [&](const T& own, auto at) { return detail::fixed::plus(own, other.values[at]); });
  }
  constexpr Fixed& operator-=(const Fixed& other) {
    return update(
        [&](const T& own, auto at) { return detail::fixed::minus(own, other.values[at]); });
  }
  template <detail::fixed::Scales<T> Factor>
  constexpr Fixed& operator*=(const Factor& factor) {
    return update([factor](const T& own, auto) { return detail::fixed::scaled(own, factor); });
  }
  template <detail::fixed::Scales<T> Factor>
  constexpr Fixed& operator/=(const Factor& divisor) {
    return update([divisor](const T& own, auto) { return detail::fixed::divided(own, divisor); });
  }

  friend constexpr Fixed operator+(Fixed left, const Fixed& right) { return left += right; }
  friend constexpr Fixed operator-(Fixed left, const Fixed& right) { return left -= right; }
  friend constexpr Fixed operator-(Fixed tensor) {
    if constexpr (std::is_integral_v<T>) {
      return tensor *= -1;
    } else {
      return tensor.update([](const T& own, auto) { return -own; });
    }
  }
  template <detail::fixed::Scales<T> Factor>
  friend constexpr Fixed operator*(Fixed tensor, const Factor& factor) {
    return tensor *= factor;
  }
  template <detail::fixed::Scales<T> Factor>
  friend constexpr Fixed operator*(const Factor& factor, Fixed tensor) {
    return tensor *= factor;
  }
  template <detail::fixed::Scales<T> Factor>
  friend constexpr Fixed operator/(Fixed tensor, const Factor& divisor) {
    return tensor /= divisor;
  }

  /// As a `View` prints, so it needs the library.
  friend std::ostream& operator<<(std::ostream& stream, const Fixed& tensor)
    requires detail::Element<T>
  {
    return stream << View(tensor.values, layout());
  }

 private:
  template <class... Index>
  static constexpr std::size_t position(Index... indices) {
    static_assert(sizeof...(Index) == rank(), "einloom: a Fixed takes one index for each axis");
    std::size_t at = 0;
    if constexpr (sizeof...(Index) == rank())
      ((at = at * Shape + static_cast<std::size_t>(indices)), ...);
    return at;
  }

  template <class Function>
  [[gnu::always_inline]] constexpr Fixed& update(const Function& function) {
#pragma GCC unroll 32
    for (std::size_t at = 0; at < (Shape * ... * 1); ++at) values[at] = T(function(values[at], at));
    return *this;
  }
};

template <detail::Element T, std::size_t... Shape>
inline constexpr bool detail::owns_elements<Fixed<T, Shape...>> = true;

}  // namespace einloom
