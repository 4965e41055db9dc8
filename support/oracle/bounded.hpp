#pragma once

// One operation of a formula on numbers that rounding may have moved.

#include <cmath>

#include "core/dtypes.hpp"
#include "core/operators.hpp"
#include "oracle/elements.hpp"

namespace einloom::oracle {

/// The error of a number that rounding can decide either way.
inline constexpr double undetermined = HUGE_VAL;

/// The reference engine's number, and how far from it another correct engine's may lie.
struct Bounded {
  Number value = {};
  double error = 0;

  /// Whether a part that is 0 may have either sign, as that of a sum in another order may.
  bool has_any_sign = false;

  bool is_determined() const { return error < undetermined; }
  bool is_finite() const { return std::isfinite(value.real()) && std::isfinite(value.imag()); }

  /// A complex number with one part that is not NaN may yet act as an infinite one.
  bool is_surely_nan(DType type) const {
    return is_determined() && std::isnan(value.real()) &&
           (!detail::is_complex(type) || std::isnan(value.imag()));
  }
};

/// The largest power of two that divides both parts. Infinite for 0.
double grain_of(Number number);

/// Whether every multiple of `grain` up to `size` is a number of the type.
bool holds_multiples(DType type, double size, double grain);

/// An operation whose arguments have this type, or a conversion to it. It is exact if they are and
/// IEEE 754 fixes its result. A function may be 4 units in the last place off.
Bounded bounded_result(detail::Op op, DType type, const Bounded& x, const Bounded& y = {},
                       const Bounded& z = {});

/// A product or a quotient among others that may be taken in any order, and by reciprocals.
Bounded regrouped_result(detail::Op op, DType type, const Bounded& x, const Bounded& y);

/// Whether the errors leave it open which of the two is less.
bool may_swap(const Bounded& x, const Bounded& y);

}  // namespace einloom::oracle
