#pragma once

// An order that einloom chose never costs the answer. A run whose temporaries underflow or overflow
// where that could show in a result is made again, by an extended plan.

#include "run/execute.hpp"

namespace einloom::detail {

/// As `execute`. `quick` is `plan`, or another that does its job on these operands.
void execute_in_range(const PlannedEinsum& plan, const PlannedEinsum& quick, const Call& call);

/// Plans and runs the call in extended numbers.
void execute_extended(const PlannedEinsum& plan, const Call& call, ResultPower* power = nullptr);

}  // namespace einloom::detail
