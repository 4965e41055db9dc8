#pragma once

#include "core/scaling.hpp"
#include "plan/planned.hpp"
#include "run/all_or_nothing.hpp"
#include "run/exponents.hpp"

namespace einloom::detail {

class Losses;
struct ResultPower;

/// The operands have the plan's layouts. None overlaps a result, unless the plan updates it in
/// place.
struct Call {
  const void* const* operands;
  void* const* results;
  Scaling scaling;
  const RunOptions& options;

  /// If any, it is told before a result is first written.
  AllOrNothing* all_or_nothing = nullptr;
};

/// What a run does about the range. Each may be null.
struct RangeCare {
  Losses* losses = nullptr;

  /// If the exponent is stripped: where temporaries are kept, or what an extended plan takes out.
  const Range* range = nullptr;
  ResultPower* power = nullptr;
};

/// Runs a plan. All memory that it needs is taken before anything is written. Returns the power of
/// two that it took out to keep a `range`.
std::int64_t execute(const PlannedEinsum& plan, const Call& call, const RangeCare& care = {});

}  // namespace einloom::detail
