#pragma once

// What formulas are made of. Kernels include this, so it holds plain data only.

#include <cstdint>

namespace einloom::detail {

enum class Op : std::uint8_t {
  // No arguments.
  load,   ///< An element of a tensor.
  index,  ///< A label's place.
  number,

  // One.
  convert,
  negate,
  exp,
  log,
  log1p,
  expm1,
  sqrt,
  tanh,
  erf,
  sin,
  cos,
  abs,
  conj,
  real,
  imag,

  // Two. A comparison gives 0 or 1 in the type that it compares.
  add,
  subtract,
  multiply,
  divide,
  power,
  less,
  less_equal,
  equal,
  not_equal,
  maximum,
  minimum,
  scale,  ///< A gradient times a derivative. It is 0 if the first is, and for infinity times 0.
  logaddexp,

  // Three.
  where,
  mark,  ///< The third if the first equals the second or is NaN, and otherwise the largest number.
};

inline constexpr int op_count = static_cast<int>(Op::mark) + 1;

[[gnu::always_inline]] constexpr int arity_of(Op op) {
  return op >= Op::where ? 3 : op >= Op::add ? 2 : op >= Op::convert ? 1 : 0;
}

[[gnu::always_inline]] constexpr bool is_comparison(Op op) {
  return op >= Op::less && op <= Op::not_equal;
}

/// The functions of one argument that NumPy gives as floats.
[[gnu::always_inline]] constexpr bool is_analytic(Op op) { return op >= Op::exp && op <= Op::cos; }

enum class Reduction : std::uint8_t { sum, max, min, logsumexp, argmin, argmax };

}  // namespace einloom::detail
