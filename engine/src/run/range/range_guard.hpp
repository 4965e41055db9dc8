#pragma once

// An order that einloom chose never costs the answer: a run that leaves the range is made again.

#include "run/execute.hpp"

namespace einloom::detail {

/// As `execute`. If the plan answers for the range and the run left it, the extended plan runs too.
void execute_in_range(const PlannedEinsum& plan, const Call& call);

/// Makes the extended plan of `plan`, and runs it as `execute_finding_powers`.
void execute_extended(const PlannedEinsum& plan, const Call& call,
                      std::span<ResultPower> powers = {});

/// With a power for each result, or with none. It runs twice if one was guessed far off.
void execute_finding_powers(const PlannedEinsum& extended, const Call& call,
                            std::span<ResultPower> powers);

}  // namespace einloom::detail
