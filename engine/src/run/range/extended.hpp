#pragma once

// Runs the steps of an extended plan; see plan/extended.hpp.

#include <atomic>
#include <complex>

#include "run/execute.hpp"
#include "run/team.hpp"

namespace einloom::detail {

/// c = alpha * factor * (a * b) + beta * c.
struct ExtendedOperands {
  PerSide<std::byte*> tensors;
  std::complex<double> alpha;
  Extended factor;
  std::complex<double> beta;
  ResultPower* power;  ///< May be null.

  /// Otherwise an exponent at its limit ends as 0 or infinity, as it would have anyway.
  bool strips_exponent = false;
};

void run_extended_step(const PlacedStep& placed, const ExtendedOperands& operands,
                       const KernelSet& kernels, Team& team, const Worker& worker);

}  // namespace einloom::detail
