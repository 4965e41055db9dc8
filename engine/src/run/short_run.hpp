#pragma once

#include "plan/planned.hpp"

namespace einloom::detail {

/// Runs a plan's `short_steps`, with no threads, progress or heap. No result may overlap an
/// operand. False if that may have left the range, so that the general way must follow.
bool run_short(const PlannedEinsum& plan, const void* const* operands, void* const* results);

}  // namespace einloom::detail
