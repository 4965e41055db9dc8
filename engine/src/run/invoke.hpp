#pragma once

// The checks that depend on a call's addresses and options, ahead of running a plan.

#include "run/execute.hpp"

namespace einloom::detail {

using Results = std::span<void* const>;

/// Throws if the run needs more memory than the machine has.
void check_machine_memory(const PlannedEinsum& plan, bool has_out, const RunOptions& options);

/// Of the first elements of operands that have the plan's layouts.
using Addressed = std::span<const void* const>;

/// The results may overlap the operands if `is_callers`, which also means that they hold values for
/// beta to scale.
void invoke(const PlannedEinsum& plan, Addressed operands, Results results, bool is_callers,
            const RunOptions& options);

void invoke(const PlannedEinsum& plan, Operands operands, void* result, bool is_callers,
            const RunOptions& options);

/// The same into the caller's `out`, with the default options. It spares a short run their checks.
void invoke(const PlannedEinsum& plan, Operands operands, void* out);

/// The rest of `invoke`, for a call that is known to be sound.
void run_unchecked(const PlannedEinsum& plan, const Call& call);

}  // namespace einloom::detail
