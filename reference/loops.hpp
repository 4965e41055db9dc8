#pragma once

// Wide arithmetic and plain loops, for einsums and programs alike.

#include <algorithm>
#include <cmath>
#include <complex>
#include <vector>

#include "core/dtypes.hpp"
#include "core/numbers.hpp"
#include "core/parser.hpp"
#include "core/scaling.hpp"

namespace einloom::reference {

using detail::BoolByte;
using detail::Labels;

// Sums are kept in one of four types: bools, wrapping integers, and real or complex long doubles.
using Integer = std::uint64_t;
using Real = long double;
using Complex = std::complex<Real>;

template <class Wide>
inline constexpr bool is_floating = std::is_same_v<Wide, Real> || std::is_same_v<Wide, Complex>;

inline BoolByte plus(BoolByte x, BoolByte y) {
  return {static_cast<std::uint8_t>(x.byte | y.byte)};
}
inline BoolByte times(BoolByte x, BoolByte y) {
  return {static_cast<std::uint8_t>(x.byte & y.byte)};
}

// The textbook product, where operator* would try to rescue infinities.
inline Complex times(Complex x, Complex y) {
  return {x.real() * y.real() - x.imag() * y.imag(), x.real() * y.imag() + x.imag() * y.real()};
}

template <class Wide>
Wide plus(Wide x, Wide y) {
  return x + y;
}

template <class Wide>
Wide times(Wide x, Wide y) {
  return x * y;
}

/// In the semirings whose product is a sum.
inline Real semiring_plus(Semiring semiring, Real x, Real y) {
  if (std::isnan(x) || std::isnan(y)) return x + y;
  const Real best = semiring == Semiring::min_plus ? std::min(x, y) : std::max(x, y);
  if (semiring != Semiring::log || std::isinf(best)) return best;
  return best + std::log1p(std::exp(-std::abs(x - y)));
}

template <class Wide>
Wide scaled(const detail::Coefficient& factor, Wide value) {
  if constexpr (std::is_same_v<Wide, Complex>) {
    // A real factor scales each part on its own, so that 1 * inf has no 0 * inf in it.
    if (factor.number.imag() == 0) return value * static_cast<Real>(factor.number.real());
    return times(Complex(factor.number), value);
  } else if constexpr (std::is_same_v<Wide, Real>) {
    return factor.number.real() * value;
  } else {
    return times(detail::convert<Wide>(factor.integer), value);
  }
}

/// Reads an element, by way of the compute dtype.
template <class Wide>
Wide load(const View& tensor, std::int64_t offset, DType compute_dtype) {
  return detail::visit_dtype(tensor.dtype(), [&]<class Stored>(Stored) {
    Stored value = static_cast<const Stored*>(tensor.data())[offset];
    if constexpr (detail::is_complex_type<Stored>) {
      if (tensor.layout().conjugated()) value = std::conj(value);
    }
    return detail::visit_dtype(compute_dtype, [&]<class Compute>(Compute) {
      return detail::convert<Wide>(detail::convert<Compute>(value));
    });
  });
}

/// Writes an element, by way of the compute dtype.
template <class Wide>
void store(const MutableView& tensor, std::int64_t offset, DType compute_dtype, Wide value) {
  detail::visit_dtype(compute_dtype, [&]<class Compute>(Compute) {
    const auto rounded = detail::convert<Compute>(value);
    detail::visit_dtype(tensor.dtype(), [&]<class Stored>(Stored) {
      static_cast<Stored*>(tensor.data())[offset] = detail::convert<Stored>(rounded);
    });
  });
}

/// The current value of every label.
class Indices {
 public:
  explicit Indices(const std::vector<std::int64_t>& sizes)
      : sizes_(sizes), values_(sizes_.size()) {}

  /// The loop nest over `labels`, the last one innermost.
  template <class Body>
  void loop(const Labels& labels, const Body& body) {
    for (const detail::Label label : labels) {
      if (sizes_[label] == 0) return;
    }
    do body();
    while (advance(labels));
  }

  std::int64_t offset(const Labels& labels, const Layout& layout) const {
    std::int64_t offset = 0;
    for (std::size_t axis = 0; axis < labels.size(); ++axis) {
      if (layout.shape()[axis] != 1) offset += values_[labels[axis]] * layout.strides()[axis];
    }
    return offset;
  }

  /// By label. One that no loop runs over may be set.
  std::vector<std::int64_t>& values() { return values_; }

 private:
  bool advance(const Labels& labels) {
    for (auto label = labels.rbegin(); label != labels.rend(); ++label) {
      if (++values_[*label] < sizes_[*label]) return true;
      values_[*label] = 0;
    }
    return false;
  }

  std::vector<std::int64_t> sizes_;
  std::vector<std::int64_t> values_;
};

/// Those of all the labels that are not in `output`.
inline Labels summed_labels(const Labels& output, std::size_t label_count) {
  Labels summed;
  for (detail::Label label = 0; label < static_cast<detail::Label>(label_count); ++label) {
    if (std::ranges::count(output, label) == 0) summed.push_back(label);
  }
  return summed;
}

/// Calls `body(offset)` for each element of a layout, in row-major order.
template <class Body>
void for_each_offset(const Layout& layout, const Body& body) {
  const Labels axes = summed_labels({}, layout.rank());
  Indices indices({layout.shape().begin(), layout.shape().end()});
  indices.loop(axes, [&] { body(indices.offset(axes, layout)); });
}

/// Calls `body` with a zero of the type that sums of the dtype are kept in.
template <class Body>
void with_wide_type(DType dtype, const Body& body) {
  if (detail::is_complex(dtype)) return body(Complex{});
  if (detail::is_inexact(dtype)) return body(Real{});
  if (dtype == DType::boolean) return body(BoolByte{});
  body(Integer{});
}

}  // namespace einloom::reference
