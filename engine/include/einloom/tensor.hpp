#pragma once

#include <initializer_list>
#include <iosfwd>
#include <memory>
#include <type_traits>
#include <utility>

#include "einloom/dtype.hpp"
#include "einloom/layout.hpp"
#include "einloom/scalar.hpp"

namespace einloom {

class Tensor;

/// For `slice`: `begin`, `begin + step` and so on, up to but without `end`. Nothing wraps around.
struct IndexRange {
  IndexRange(std::integral auto from, std::integral auto to, std::int64_t by = 1)
      : begin(static_cast<std::int64_t>(from)), end(static_cast<std::int64_t>(to)), step(by) {}

  std::int64_t begin;
  std::int64_t end;
  std::int64_t step;
};

/// For `slice`: all of an axis.
struct FullExtent {};
inline constexpr FullExtent full_extent;

namespace detail {

/// What `slice` does to one axis.
struct Cut {
  enum class Kind : std::uint8_t { index, indices, all };

  template <std::integral Index>
  Cut(Index index) : kind(Kind::index), indices(index, 0) {}
  Cut(IndexRange some) : kind(Kind::indices), indices(some) {}
  Cut(FullExtent /*all*/) : kind(Kind::all), indices(0, 0) {}

  Kind kind;
  IndexRange indices;
};

struct Subview {
  Layout layout;
  std::int64_t offset;  ///< In bytes.
};

Subview sliced(const Layout& layout, std::initializer_list<Cut> cuts);
Layout transposed(const Layout& layout, const Dims& axes);
Layout reshaped(const Layout& layout, const Dims& shape);

[[noreturn]] void refuse_dtype(DType actual, DType requested);
[[noreturn]] void refuse_indices(const Layout& layout, const Dims& indices);
void require_one_element(const Layout& layout);
void require_unconjugated(const Layout& layout);
void require_addressable(const void* data, const Layout& layout);

struct Release {
  void operator()(void* memory) const noexcept;
};

/// Whether a type holds its elements, so that a view of a temporary one would dangle.
template <class T>
inline constexpr bool owns_elements = std::is_same_v<T, Tensor>;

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
  explicit Shaped(const Layout& layout) : layout_(layout) {}
  Shaped(DType dtype, const Dims& shape) : layout_(dtype, shape) {}

  template <class T, class Void>
  T* typed(Void* data) const {
    if constexpr (!std::is_void_v<T>) {
      if (dtype() != dtype_of<T>()) refuse_dtype(dtype(), dtype_of<T>());
    }
    return static_cast<T*>(data);
  }

  /// A value if `Void` is const, and otherwise a reference.
  template <class T, class Void, class... Index>
  decltype(auto) element(Void* data, Index... indices) const {
    std::size_t axis = 0;
    std::int64_t offset = 0;
    [[maybe_unused]] const auto takes = [&](std::int64_t index) {
      const bool is_inside = index >= 0 && index < shape()[axis];
      offset += is_inside ? index * strides()[axis++] : 0;
      return is_inside;
    };
    if (sizeof...(Index) != rank() || !(takes(static_cast<std::int64_t>(indices)) && ...))
      refuse_indices(layout_, {indices...});
    if (data == nullptr) require_addressable(data, layout_);
    if constexpr (std::is_const_v<Void>) {
      return value(typed<const T>(data)[offset]);
    } else {
      if (layout_.conjugated()) require_unconjugated(layout_);
      return typed<T>(data)[offset];
    }
  }

  template <class T>
  T only_element(const void* data) const {
    require_one_element(layout_);
    if (data == nullptr) require_addressable(data, layout_);
    return value(*typed<const T>(data));
  }

 private:
  template <class T>
  T value(T stored) const {
    if constexpr (is_one_of<T, std::complex<float>, std::complex<double>>) {
      if (layout_.conjugated()) return std::conj(stored);
    }
    return stored;
  }

  Layout layout_;
};

template <class Void>
class BasicView;
struct Argument;

void assign(const BasicView<void>& to, const Argument& from);
void fill(const BasicView<void>& to, const Scalar& value);
std::ostream& print(std::ostream& stream, const BasicView<const void>& view);

/// A borrowed tensor. `Void` is `void` or `const void`.
template <class Void>
class BasicView : public Shaped {
  template <class T>
  using Pointee = std::conditional_t<std::is_const_v<Void>, const T, T>;

 public:
  /// `data` points at the element whose indices are all 0, aligned for its type.
  BasicView(Void* data, const Layout& layout) : Shaped(layout), data_(checked(data)) {}
  BasicView(Void* data, DType dtype, const Dims& shape)
      : Shaped(dtype, shape), data_(checked(data)) {}
  BasicView(Void* data, DType dtype, Dims shape, Dims strides)
      : BasicView(data, Layout(dtype, std::move(shape), std::move(strides))) {}

  template <Element T>
    requires std::convertible_to<T*, Void*>
  BasicView(T* data, const Dims& shape) : BasicView(data, dtype_of<T>(), shape) {}

  template <Element T>
    requires std::convertible_to<T*, Void*>
  BasicView(T* data, Dims shape, Dims strides)
      : BasicView(data, dtype_of<T>(), std::move(shape), std::move(strides)) {}

  /// A mutable view can be read too.
  template <std::same_as<void> Mutable>
    requires std::is_const_v<Void>
  BasicView(const BasicView<Mutable>& other) : BasicView(other.data(), other.layout()) {}

  /// Of a `Tensor` or a `Fixed` that has a name.
  template <class Owner>
    requires owns_elements<std::remove_cvref_t<Owner>> && std::is_lvalue_reference_v<Owner> &&
             (std::is_const_v<Void> || !std::is_const_v<std::remove_reference_t<Owner>>)
  BasicView(Owner&& owner) : BasicView(static_cast<Void*>(owner.data()), owner.layout()) {}

  BasicView(const BasicView&) = default;
  BasicView(BasicView&&) noexcept = default;
  ~BasicView() = default;

  /// These rebind the view, and so refuse `t.slice(0) = u`: `assign` copies elements.
  BasicView& operator=(const BasicView&) & = default;
  BasicView& operator=(BasicView&&) & noexcept = default;

  /// The first element. A `T` other than `void` must match the dtype.
  template <class T = void>
  Pointee<T>* data() const {
    return typed<Pointee<T>>(data_);
  }

  /// An element, with its indices checked: its value, or in a `MutableView` a reference to it.
  template <Element T, std::integral... Index>
  decltype(auto) at(Index... indices) const {
    return element<T>(data_, indices...);
  }

  /// The value of a tensor with one element.
  template <Element T>
  T item() const {
    return only_element<T>(data_);
  }

  /// For each axis from the first: an index, which drops it, `IndexRange`, or `full_extent`.
  template <std::convertible_to<Cut>... Cuts>
  BasicView slice(const Cuts&... cuts) const {
    const Subview part = sliced(layout(), {Cut(cuts)...});
    return {static_cast<Void*>(static_cast<Pointee<std::byte>*>(data_) + part.offset), part.layout};
  }

  /// Axis i of the result is `axes[i]`. With no axes, their order is reversed.
  BasicView transpose(const Dims& axes = {}) const { return {data_, transposed(layout(), axes)}; }

  /// The same elements in row-major order. It throws if that would need a copy.
  BasicView reshape(const Dims& new_shape) const { return {data_, reshaped(layout(), new_shape)}; }

  /// The complex conjugate, with no copy.
  BasicView conj() const { return {data_, layout().conj()}; }

  /// A new row-major tensor.
  Tensor copy() const;

  /// Copies the elements of a tensor of the same shape, which may overlap this one.
  void assign(const Argument& from) const
    requires(!std::is_const_v<Void>)
  {
    detail::assign(*this, from);
  }

  /// The dtype must hold the value.
  void fill(const Scalar& number) const
    requires(!std::is_const_v<Void>)
  {
    detail::fill(*this, number);
  }

  /// As nested lists, shortened past 1,000 elements.
  friend std::ostream& operator<<(std::ostream& stream, const BasicView& view) {
    return print(stream, view);
  }

 private:
  Void* checked(Void* data) const {
    // No dtype needs more than 8 bytes of alignment.
    if (data == nullptr || reinterpret_cast<std::uintptr_t>(data) % 8 != 0)
      require_addressable(data, layout());
    return data;
  }

  Void* data_;
};

template <class T>
concept Viewable = std::convertible_to<const T&, BasicView<const void>>;

/// A view as a function's argument, which may be of a temporary.
struct Argument : BasicView<const void> {
  using BasicView::BasicView;

  Argument(const BasicView& view) : BasicView(view) {}

  template <Viewable Source>
  Argument(const Source& source) : BasicView(static_cast<BasicView>(source)) {}
};

}  // namespace detail

/// A borrowed, read-only tensor.
using View = detail::BasicView<const void>;

/// A borrowed tensor to write a result to.
using MutableView = detail::BasicView<void>;

/// A `View` for a function's parameter. It also takes a temporary tensor, so it must not be kept.
using ViewParameter = detail::Argument;

/// A tensor that owns its memory. It moves and is not copied. Its members are those of a view, and
/// a temporary one gives no view.
class Tensor : public detail::Shaped {
 public:
  /// Uninitialised and row-major.
  Tensor(DType dtype, const Dims& shape) : Tensor(Layout(dtype, shape)) {}

  /// Uninitialised, with any strides.
  explicit Tensor(const Layout& layout);

  static Tensor zeros(DType dtype, const Dims& shape);

  /// The first element. A `T` other than `void` must match the dtype.
  template <class T = void>
  T* data() {
    return typed<T>(first());
  }
  template <class T = void>
  const T* data() const {
    return typed<const T>(first());
  }

  template <detail::Element T, std::integral... Index>
  T& at(Index... indices) & {
    return element<T>(first(), indices...);
  }
  template <detail::Element T, std::integral... Index>
  T at(Index... indices) const& {
    return element<T>(data(), indices...);
  }

  template <detail::Element T>
  T item() const {
    return only_element<T>(first());
  }

  MutableView slice(const auto&... cuts) & { return MutableView(*this).slice(cuts...); }
  View slice(const auto&... cuts) const& { return View(*this).slice(cuts...); }
  void slice(const auto&... cuts) const&& = delete;

  MutableView transpose(const Dims& axes = {}) & { return MutableView(*this).transpose(axes); }
  View transpose(const Dims& axes = {}) const& { return View(*this).transpose(axes); }
  void transpose(const Dims& axes = {}) const&& = delete;

  MutableView reshape(const Dims& new_shape) & { return MutableView(*this).reshape(new_shape); }
  View reshape(const Dims& new_shape) const& { return View(*this).reshape(new_shape); }
  void reshape(const Dims& new_shape) const&& = delete;

  MutableView conj() & { return MutableView(*this).conj(); }
  View conj() const& { return View(*this).conj(); }
  void conj() const&& = delete;

  Tensor copy() const;
  void assign(const ViewParameter& from) { detail::assign(*this, from); }
  void fill(const Scalar& number) { detail::fill(*this, number); }

  friend std::ostream& operator<<(std::ostream& stream, const Tensor& tensor) {
    return detail::print(stream, tensor);
  }

 private:
  /// Null once the memory has moved to another tensor.
  void* first() const { return memory_ ? data_ : nullptr; }

  std::unique_ptr<void, detail::Release> memory_;
  void* data_ = nullptr;
};

template <class Void>
Tensor detail::BasicView<Void>::copy() const {
  Tensor made(dtype(), shape());
  detail::assign(made, *this);
  return made;
}

inline Tensor Tensor::copy() const { return View(*this).copy(); }

}  // namespace einloom
