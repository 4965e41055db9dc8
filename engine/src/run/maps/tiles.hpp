#pragma once

// Runs the step of a map.

#include "emit/maps/step.hpp"
#include "run/team.hpp"

namespace einloom::detail {

/// `tensors` has the address of each, and `parts` room for those of a split reduction. Returns
/// whether a guarded node left the range. The range flags are left clear: they tell only of what
/// was written.
bool run_map(const MapStep& step, std::span<std::byte* const> tensors, std::byte* parts, bool adds,
             Team& team, const Worker& worker);

}  // namespace einloom::detail
