#pragma once

// Bounds on what underflow has taken from a tensor. A product that underflows is off by at most one
// *unit*, half the least subnormal number, and each later factor multiplies that error.

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "emit/walk.hpp"

namespace einloom::detail {

/// The logarithm of 0. Losses are in logarithms to base 2, since they leave any range themselves.
inline constexpr double log_zero = -std::numeric_limits<double>::infinity();

inline double log_sum(double x, double y) {
  const auto [less, more] = std::minmax(x, y);
  return less == log_zero ? more : more + std::log2(1 + std::exp2(std::max(less - more, -60.0)));
}

struct Loss {
  double per_product = log_zero;
  double per_element = log_zero;

  explicit operator bool() const { return per_product > log_zero; }

  Loss operator+(const Loss& other) const {
    return {std::max(per_product, other.per_product), log_sum(per_element, other.per_element)};
  }
  Loss times(double log_factor) const {
    return {per_product + log_factor, per_element + log_factor};
  }
  Loss summed(double log_terms) const { return {per_product, per_element + log_terms}; }
};

inline constexpr Loss one_unit{0, 0};

/// By stored tensor. Most have lost nothing, and are left out.
using LossMap = std::map<int, Loss>;

/// What following losses needs to know of a step.
struct StepTensors {
  /// Stands for the partial results between a split sum and the step that adds them up.
  static constexpr int partials = -2;

  PerSide<int> stored;
  PerSide<Reals> reals;
  double terms;  ///< Of each sum.
};

}  // namespace einloom::detail
