#pragma once

// Views, with no copy, of other types. `einloom/eigen.hpp` adds Eigen's.

#include <concepts>
#include <cstddef>
#include <ranges>
#include <string>
#include <type_traits>
#include <utility>

#include "einloom/error.hpp"
#include "einloom/tensor.hpp"

namespace einloom {
namespace detail {

/// How to view a `T`. A specialisation has `data(source)`, `layout(source)`, and `borrows`, which
/// says that the elements outlive a temporary `T`.
template <class T>
struct Adapter {};

template <class Source>
using AdapterOf = Adapter<std::remove_cvref_t<Source>>;

template <class Source>
concept OutlivesCall = std::is_lvalue_reference_v<Source> || AdapterOf<Source>::borrows;

template <class Source, class Void>
concept HasStridedElements = requires(Source& source) {
  { AdapterOf<Source>::data(source) } -> std::convertible_to<Void*>;
};

template <class T>
concept MdspanLike = requires(const T& source) {
  requires std::is_pointer_v<std::remove_cvref_t<decltype(source.data_handle())>>;
  requires Element<std::remove_reference_t<decltype(*source.data_handle())>>;
  typename std::integral_constant<std::size_t, T::rank()>;
  { source.extent(0) } -> std::integral;
  { source.stride(0) } -> std::integral;
};

/// A tiled layout has no strides, and an accessor that scales or conjugates gives no reference.
template <class T>
concept PlainMdspan = MdspanLike<T> && !requires { requires !T::is_always_strided(); } &&
                      !requires { requires !std::is_lvalue_reference_v<typename T::reference>; };

/// Eigen's vectors are ranges too, but have an adapter of their own.
template <class T>
concept Sequence = std::ranges::contiguous_range<T> && std::ranges::sized_range<T> &&
                   Element<std::ranges::range_value_t<T>> && !MdspanLike<std::remove_cvref_t<T>> &&
                   !requires(T& source) { source.innerStride(); };

template <Sequence T>
struct Adapter<T> {
  static constexpr bool borrows = std::ranges::borrowed_range<T>;

  static auto* data(auto& source) { return std::ranges::data(source); }

  static Layout layout(auto& source) {
    return {dtype_of<std::ranges::range_value_t<T>>(), {std::ranges::size(source)}};
  }

  static Layout layout(auto& source, const Dims& shape) {
    Layout shaped(dtype_of<std::ranges::range_value_t<T>>(), shape);
    if (std::cmp_not_equal(shaped.size(), std::ranges::size(source))) {
      throw Error(ErrorKind::shape, "the shape has " + std::to_string(shaped.size()) +
                                        " elements, but the container has " +
                                        std::to_string(std::ranges::size(source)));
    }
    return shaped;
  }
};

template <PlainMdspan T>
struct Adapter<T> {
  static constexpr bool borrows = true;

  static auto* data(const T& source) {
    return source.data_handle() + origin(source, std::make_index_sequence<T::rank()>());
  }

  static Layout layout(const T& source) {
    Dims shape;
    Dims strides;
    // The standard layouts have no `stride` at rank 0.
    if constexpr (T::rank() > 0) {
      for (std::size_t axis = 0; axis < T::rank(); ++axis) {
        shape.push_back(static_cast<std::int64_t>(source.extent(axis)));
        strides.push_back(static_cast<std::int64_t>(source.stride(axis)));
      }
    }
    using Value = std::remove_reference_t<decltype(*source.data_handle())>;
    return {dtype_of<Value>(), std::move(shape), std::move(strides)};
  }

 private:
  /// A custom layout need not put its first element at the handle.
  template <std::size_t... axes>
  static std::ptrdiff_t origin([[maybe_unused]] const T& source, std::index_sequence<axes...>) {
    if constexpr (requires { source.mapping()((axes * 0)...); }) {
      if (((source.extent(axes) > 0) && ...)) return source.mapping()((axes * 0)...);
    }
    return 0;
  }
};

}  // namespace detail

/// A view of a contiguous container or span, which has rank 1, or of a type like `std::mdspan`.
template <detail::HasStridedElements<const void> Source>
  requires detail::OutlivesCall<Source>
View view(Source&& source) {
  using Adapter = detail::AdapterOf<Source>;
  return {Adapter::data(source), Adapter::layout(source)};
}

/// The same, to write a result to.
template <detail::HasStridedElements<void> Source>
  requires detail::OutlivesCall<Source>
MutableView mutable_view(Source&& source) {
  using Adapter = detail::AdapterOf<Source>;
  return {Adapter::data(source), Adapter::layout(source)};
}

/// A row-major view of a container or span that has exactly the elements of `shape`.
template <detail::HasStridedElements<const void> Source>
  requires detail::Sequence<Source> && detail::OutlivesCall<Source>
View view(Source&& source, const Dims& shape) {
  using Adapter = detail::AdapterOf<Source>;
  return {Adapter::data(source), Adapter::layout(source, shape)};
}

/// The same, to write a result to.
template <detail::HasStridedElements<void> Source>
  requires detail::Sequence<Source> && detail::OutlivesCall<Source>
MutableView mutable_view(Source&& source, const Dims& shape) {
  using Adapter = detail::AdapterOf<Source>;
  return {Adapter::data(source), Adapter::layout(source, shape)};
}

}  // namespace einloom
