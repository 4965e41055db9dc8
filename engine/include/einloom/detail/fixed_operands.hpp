#pragma once

// The kinds of operand that a fixed-size einsum takes.

#include <array>

#include "einloom/detail/fixed_binding.hpp"
#include "einloom/detail/fixed_tensor.hpp"

namespace einloom::detail::fixed {

template <std::size_t... Shape>
constexpr std::array<Axis, sizeof...(Shape)> row_major() {
  std::array<Axis, sizeof...(Shape)> axes{Axis{static_cast<std::int64_t>(Shape), 1}...};
  for (std::size_t axis = axes.size(); axis-- > 1;)
    axes[axis - 1].stride = axes[axis].stride * axes[axis].size;
  return axes;
}

/// For scalars that may have no default value.
template <class Tensor, class T>
constexpr Tensor filled(const T& value) {
  return [&]<std::size_t... Index>(std::index_sequence<Index...>) {
    return Tensor{{(void(Index), value)...}};
  }(std::make_index_sequence<Tensor::size()>{});
}

/// Has `Scalar`, `axes`, and `elements(operand)`, which gives a pointer or something with `data()`.
/// Whatever is no tensor is a scalar.
template <class T>
struct Operand {
  using Scalar = T;
  static constexpr std::array<Axis, 0> axes{};
  static constexpr const T* elements(const T& scalar) { return &scalar; }
};

template <class T, std::size_t... Shape>
struct Operand<Fixed<T, Shape...>> {
  using Scalar = T;
  static constexpr auto axes = row_major<Shape...>();
  static constexpr const T* elements(const Fixed<T, Shape...>& tensor) { return tensor.values; }
};

/// Peels the axes of a C array or a `std::array`, nested or not.
template <class T, std::size_t... Shape>
struct Nested {
  using Flat = Fixed<T, Shape...>;
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): it is part of an operand.
  static constexpr const T& at(const T& element, std::size_t /*position*/) { return element; }
};

template <class Row, std::size_t Size, std::size_t... Shape>
struct Nested<Row[Size], Shape...> : Nested<Row, Shape..., Size> {
  static constexpr const auto& at(const auto& rows, std::size_t position) {
    using Inner = Nested<Row, Shape..., Size>;
    constexpr std::size_t length = Inner::Flat::size() / (Shape * ... * Size);
    return Inner::at(rows[position / length], position % length);
  }
};

template <class Row, std::size_t Size, std::size_t... Shape>
struct Nested<std::array<Row, Size>, Shape...> : Nested<Row[Size], Shape...> {};

template <class T>
  requires(Nested<T>::Flat::rank() > 0)
struct Operand<T> {
  using Flat = typename Nested<T>::Flat;
  using Scalar = typename Flat::value_type;
  static_assert(sizeof(T) == sizeof(Flat));
  static constexpr auto axes = Operand<Flat>::axes;

  /// A constant expression may not run from one row into the next.
  static constexpr Flat flattened(const T& rows) {
    Flat flat = [&] {
      if constexpr (std::is_default_constructible_v<Flat>) {
        return Flat{};
      } else {
        return filled<Flat>(Nested<T>::at(rows, 0));
      }
    }();
    for (std::size_t at = 0; at < Flat::size(); ++at) flat.values[at] = Nested<T>::at(rows, at);
    return flat;
  }
  static const Scalar* elements(const T& rows) { return reinterpret_cast<const Scalar*>(&rows); }
};

/// Told by its members, so that Eigen need not be included.
template <class T>
concept EigenMatrix = requires(const T& matrix) {
  T::RowsAtCompileTime, T::ColsAtCompileTime, T::IsRowMajor;
  matrix.eval().data();
};

template <EigenMatrix T>
struct Operand<T> {
  static constexpr bool is_fixed = T::RowsAtCompileTime > 0 && T::ColsAtCompileTime > 0;
  static_assert(is_fixed,
                "einloom: einsum<> needs an Eigen type of fixed size; for another, call "
                "einsum(equation, view(matrix), ...) with <einloom/eigen.hpp>");
  static constexpr bool is_vector = T::IsVectorAtCompileTime;

  /// Any other expression is evaluated first.
  static constexpr bool lies_in_rows = requires(const T& matrix) {
    matrix.data();
    requires static_cast<int>(T::InnerStrideAtCompileTime) == 1;
    requires is_vector || T::OuterStrideAtCompileTime > 0;
  };
  using Stored = std::conditional_t<lies_in_rows, T, typename T::PlainObject>;
  using Scalar = std::remove_cv_t<typename T::Scalar>;

  static constexpr auto axes = [] {
    constexpr std::int64_t outer = Stored::OuterStrideAtCompileTime;
    if constexpr (is_vector) {
      return std::array{Axis{is_fixed ? T::SizeAtCompileTime : 1, 1}};
    } else {
      return std::array{Axis{is_fixed ? T::RowsAtCompileTime : 1, Stored::IsRowMajor ? outer : 1},
                        Axis{is_fixed ? T::ColsAtCompileTime : 1, Stored::IsRowMajor ? 1 : outer}};
    }
  }();

  static auto elements(const T& matrix) {
    if constexpr (lies_in_rows) {
      return static_cast<const Scalar*>(matrix.data());
    } else {
      return Stored(matrix);
    }
  }
};

}  // namespace einloom::detail::fixed
