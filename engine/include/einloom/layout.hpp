#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <vector>

#include "einloom/detail/small_vector.hpp"
#include "einloom/dtype.hpp"

namespace einloom {

/// A shape or a list of strides. Up to eight entries need no allocation.
class Dims {
 public:
  using value_type = std::int64_t;

  Dims() = default;

  /// From integers of any types: `{v.size(), 3}`.
  template <std::integral... Integers>
  Dims(Integers... values) {
    (push_back(static_cast<std::int64_t>(values)), ...);
  }

  /// From a container of integers.
  template <class Range>
    requires std::integral<std::iter_value_t<decltype(std::begin(std::declval<const Range&>()))>>
  Dims(const Range& values) {
    for (const auto value : values) push_back(static_cast<std::int64_t>(value));
  }

  void push_back(std::int64_t value) { values_.push_back(value); }

  std::size_t size() const noexcept { return static_cast<std::size_t>(values_.size()); }
  bool empty() const noexcept { return values_.empty(); }
  const std::int64_t* begin() const noexcept { return values_.begin(); }
  std::int64_t* begin() noexcept { return values_.begin(); }
  const std::int64_t* end() const noexcept { return values_.end(); }
  std::int64_t* end() noexcept { return values_.end(); }
  std::int64_t operator[](std::size_t axis) const noexcept { return begin()[axis]; }
  std::int64_t& operator[](std::size_t axis) noexcept { return begin()[axis]; }

  friend bool operator==(const Dims& left, const Dims& right) noexcept {
    return std::equal(left.begin(), left.end(), right.begin(), right.end());
  }

 private:
  detail::SmallVector<std::int64_t, 8> values_;
};

/// How a tensor lies in memory: all a plan needs to know of it.
class Layout {
 public:
  /// Row-major.
  Layout(DType dtype, const Dims& shape) : shape_(shape), strides_(shape), dtype_(dtype) {
    // Most shapes are far from every limit, and are done with here.
    constexpr std::uint64_t far = std::uint64_t{1} << 28;
    bool is_usual = dtype <= DType::complex128 && rank() <= 8;
    std::uint64_t stride = 1;
    for (std::size_t axis = rank(); axis-- > 0;) {
      const auto extent = static_cast<std::uint64_t>(shape[axis]);
      strides_[axis] = static_cast<std::int64_t>(stride);
      is_usual = is_usual && ((extent - 1) | stride) < far;
      stride *= extent;
    }
    size_ = static_cast<std::int64_t>(stride);
    if (!is_usual) lay_out_with_care();
  }

  /// Strides count elements, and may be negative or zero.
  Layout(DType dtype, Dims shape, Dims strides, bool conjugated = false);

  DType dtype() const noexcept { return dtype_; }
  const Dims& shape() const noexcept { return shape_; }
  const Dims& strides() const noexcept { return strides_; }
  std::size_t rank() const noexcept { return shape_.size(); }

  /// The number of elements.
  std::int64_t size() const noexcept { return size_; }

  /// Whether each element stands for the conjugate of what is stored. Never true for real dtypes.
  bool conjugated() const noexcept { return conjugated_; }

  /// This layout with conjugation switched.
  Layout conj() const { return {dtype_, shape_, strides_, !conjugated_}; }

  /// Strides that address nothing (of a size-1 axis, or in an empty tensor) are not compared.
  friend bool operator==(const Layout& left, const Layout& right) noexcept {
    if (left.dtype_ != right.dtype_ || left.conjugated_ != right.conjugated_ ||
        left.rank() != right.rank())
      return false;
    for (std::size_t axis = 0; axis < left.rank(); ++axis) {
      if (left.shape_[axis] != right.shape_[axis] ||
          (left.strides_[axis] != right.strides_[axis] && left.size_ > 0 && left.shape_[axis] > 1))
        return false;
    }
    return true;
  }

 private:
  void lay_out_with_care();

  Dims shape_;
  Dims strides_;
  std::int64_t size_ = 0;
  DType dtype_;
  bool conjugated_ = false;
};

}  // namespace einloom
