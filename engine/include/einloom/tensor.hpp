#pragma once

#include <memory>
#include <utility>

#include "einloom/dtype.hpp"
#include "einloom/layout.hpp"

namespace einloom {
namespace detail {

void require_dtype(DType actual, DType requested);
void require_addressable(const void* data, const Layout& layout);

struct Release {
  void operator()(void* memory) const noexcept;
};

/// What views and tensors have in common.
class Shaped {
 public:
  const Layout& layout() const noexcept { return layout_; }
  DType dtype() const noexcept { return layout_.dtype(); }
  const Dims& shape() const noexcept { return layout_.shape(); }
  const Dims& strides() const noexcept { return layout_.strides(); }
  std::size_t rank() const noexcept { return layout_.rank(); }
  std::int64_t size() const noexcept { return layout_.size(); }

 protected:
  explicit Shaped(Layout&& layout) : layout_(std::move(layout)) {}

  template <class T, class Void>
  T* typed(Void* data) const {
    if constexpr (!std::is_void_v<T>) require_dtype(dtype(), dtype_of<T>());
    return static_cast<T*>(data);
  }

 private:
  Layout layout_;
};

/// A borrowed tensor. `Void` is `void` or `const void`.
template <class Void>
class BasicView : public Shaped {
  template <class T>
  using Pointee = std::conditional_t<std::is_const_v<Void>, const T, T>;

 public:
  /// `data` points at the element whose indices are all 0, aligned for its type.
  BasicView(Void* data, Layout layout) : Shaped(std::move(layout)), data_(data) {
    require_addressable(data_, this->layout());
  }
  BasicView(Void* data, DType dtype, Dims shape)
      : BasicView(data, Layout(dtype, std::move(shape))) {}
  BasicView(Void* data, DType dtype, Dims shape, Dims strides)
      : BasicView(data, Layout(dtype, std::move(shape), std::move(strides))) {}

  template <Element T>
    requires std::convertible_to<T*, Void*>
  BasicView(T* data, Dims shape) : BasicView(data, dtype_of<T>(), std::move(shape)) {}

  template <Element T>
    requires std::convertible_to<T*, Void*>
  BasicView(T* data, Dims shape, Dims strides)
      : BasicView(data, dtype_of<T>(), std::move(shape), std::move(strides)) {}

  /// A mutable view can be read too.
  template <std::same_as<void> Mutable>
    requires std::is_const_v<Void>
  BasicView(const BasicView<Mutable>& other) : BasicView(other.data(), other.layout()) {}

  /// The first element. A `T` other than `void` must match the dtype.
  template <class T = void>
  Pointee<T>* data() const {
    return typed<Pointee<T>>(data_);
  }

  /// The complex conjugate, with no copy.
  BasicView conj() const { return {data_, layout().conj()}; }

 private:
  Void* data_;
};

}  // namespace detail

/// A borrowed, read-only tensor.
using View = detail::BasicView<const void>;

/// A borrowed tensor to write a result to.
using MutableView = detail::BasicView<void>;

/// A tensor that owns its memory. It moves and is not copied.
class Tensor : public detail::Shaped {
 public:
  /// Uninitialised and row-major.
  Tensor(DType dtype, Dims shape) : Tensor(Layout(dtype, std::move(shape))) {}

  /// Uninitialised, with any strides.
  explicit Tensor(Layout layout);

  /// The first element. A `T` other than `void` must match the dtype.
  template <class T = void>
  T* data() {
    return typed<T>(data_);
  }
  template <class T = void>
  const T* data() const {
    return typed<const T>(data_);
  }

  operator View() const { return {data_, layout()}; }
  operator MutableView() & { return {data_, layout()}; }

 private:
  std::unique_ptr<void, detail::Release> memory_;
  void* data_ = nullptr;
};

}  // namespace einloom
