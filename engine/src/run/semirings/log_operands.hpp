#pragma once

// The tensors of a pass in the log semiring.

#include <cmath>

#include "kernels/conversion.hpp"
#include "plan/log_pass.hpp"

namespace einloom::detail {

struct LogOperands {
  /// a, b and c, and then the maxima of a and b, as in the pass's walk.
  std::array<std::byte*, 5> tensors;

  /// The exponentials to write, or their product to read.
  std::byte* dense;

  bool adds;
  double log_repeats;

  /// Whether no term is NaN, which the last pass finds out from the maxima.
  bool lacks_nan = false;
};

/// Replaces an element of the product whose terms were lost. No sum of exponentials is negative.
inline constexpr int lost_mark = -1;

/// The least sum of exponentials to trust. Each term may have lost the least normal number, which
/// must be far below the sum's rounding.
template <class T>
T least_sound_sum(std::int64_t terms) {
  return static_cast<T>(terms) * std::numeric_limits<T>::min() / std::numeric_limits<T>::epsilon() *
         8;
}

/// A tensor's elements as `T`, whatever its dtype.
template <class T>
class Access {
 public:
  Access(std::byte* data, DType stored, const KernelSet& kernels)
      : data_(data), bytes_(static_cast<std::int64_t>(size_of(stored))) {
    if (stored == dtype_of<T>()) return;
    load_ = convert_kernel(kernels, stored, dtype_of<T>());
    store_ = convert_kernel(kernels, dtype_of<T>(), stored);
  }

  /// Null unless it holds `T`s.
  T* plain(std::int64_t offset) const {
    return load_ == nullptr ? reinterpret_cast<T*>(data_) + offset : nullptr;
  }

  T operator[](std::int64_t offset) const {
    if (load_ == nullptr) return *plain(offset);
    T value;
    load_(data_ + offset * bytes_, &value, 1);
    return value;
  }

  /// Stores a logarithm, or adds it to the one that is there.
  void update(std::int64_t offset, T value, bool adds) const {
    if (adds || load_ != nullptr) return convert_and_update(offset, value, adds);
    *plain(offset) = value;
  }

 private:
  [[gnu::noinline]] void convert_and_update(std::int64_t offset, T value, bool adds) const {
    if (adds) value = log_add((*this)[offset], value);
    if (load_ != nullptr) return store_(&value, data_ + offset * bytes_, 1);
    *plain(offset) = value;
  }

  static T log_add(T x, T y) {
    if (std::isinf(x) && x == y) return x;
    return std::max(x, y) + std::log1p(std::exp(-std::abs(x - y)));
  }

  std::byte* data_;
  std::int64_t bytes_;
  ConvertKernel load_ = nullptr;
  ConvertKernel store_ = nullptr;
};

}  // namespace einloom::detail
