#pragma once

// Runs the steps of an extended plan; see plan/extended.hpp.

#include <atomic>
#include <complex>

#include "run/crew.hpp"
#include "run/extended_number.hpp"

namespace einloom::detail {

/// If the exponent is stripped: the power of two to take out of the result as it is stored, and the
/// largest exponent that a finite element had before that.
struct ResultPower {
  /// By design: so far from 1, the largest element still leaves the others most of the range.
  static constexpr int tolerance = 8;

  std::int64_t taken_out = 0;
  std::atomic<std::int64_t> largest = Extended::exponent_of_zero;
};

/// c = alpha * factor * (a * b) + beta * c.
struct ExtendedOperands {
  PerSide<std::byte*> tensors;
  std::complex<double> alpha;
  Extended factor;
  std::complex<double> beta;
  ResultPower* power;  ///< May be null.
};

void run_extended_step(const PlacedStep& placed, const ExtendedOperands& operands,
                       const KernelSet& kernels, Crew& crew, const Worker& worker);

}  // namespace einloom::detail
