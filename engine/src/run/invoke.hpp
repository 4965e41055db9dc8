#pragma once

// The checks that depend on a call's addresses and options, ahead of running a plan.

#include "plan/program.hpp"

namespace einloom::detail {

/// Runs on operands of the program's layouts. `result` may overlap them if `is_callers`, which
/// also means that it holds values for beta to scale.
void invoke(const Program& program, Operands operands, void* result, bool is_callers,
            const RunOptions& options);

}  // namespace einloom::detail
