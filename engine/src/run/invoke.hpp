#pragma once

// The checks that depend on a call's addresses and options, ahead of running a plan.

#include "run/execute.hpp"

namespace einloom::detail {

using Results = std::span<void* const>;

/// Throws if the run needs more memory than the machine has.
void check_machine_memory(const PlannedEinsum& plan, bool has_out, const RunOptions& options);

/// Runs on operands of the plan's layouts. The results may overlap them if `is_callers`, which
/// also means that they hold values for beta to scale.
void invoke(const PlannedEinsum& plan, Operands operands, Results results, bool is_callers,
            const RunOptions& options);

inline void invoke(const PlannedEinsum& plan, Operands operands, void* result, bool is_callers,
                   const RunOptions& options) {
  invoke(plan, operands, Results(&result, 1), is_callers, options);
}

/// The rest of `invoke`, for a call that is known to be sound.
void run_unchecked(const PlannedEinsum& plan, const Call& call);

}  // namespace einloom::detail
