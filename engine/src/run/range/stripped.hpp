#pragma once

#include "run/execute.hpp"

namespace einloom::detail {

/// Runs a plan that strips the exponent. Each result's goes to the call's options, in base 10.
void execute_stripped(const PlannedEinsum& plan, const Call& call);

}  // namespace einloom::detail
