#pragma once

#include <atomic>
#include <span>

#include "core/extended_number.hpp"
#include "core/scaling.hpp"
#include "plan/planned.hpp"
#include "run/all_or_nothing.hpp"
#include "run/range/exponents.hpp"

namespace einloom::detail {

class Losses;

/// If the exponent is stripped: the power of two to take out of a result as it is stored, and the
/// largest exponent that a finite element had before that.
struct ResultPower {
  /// By design: so far from 1, the largest element still leaves the others most of the range.
  static constexpr int tolerance = 8;

  std::int64_t taken_out = 0;
  std::atomic<std::int64_t> largest = Extended::exponent_of_zero;
};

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
  std::span<ResultPower> powers = {};
};

/// Runs a plan. All memory that it needs is taken before anything is written. Returns the power of
/// two that it took out to keep a `range`.
std::int64_t execute(const PlannedEinsum& plan, const Call& call, const RangeCare& care = {});

}  // namespace einloom::detail
