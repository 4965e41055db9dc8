#pragma once

#include "run/execute.hpp"

namespace einloom::detail {

/// As `execute`, for a plan that strips the exponent. Returns that, in base 10.
double execute_stripped(const PlannedEinsum& plan, const Call& call);

}  // namespace einloom::detail
