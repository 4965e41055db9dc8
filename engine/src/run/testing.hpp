#pragma once

#include <vector>

#include "einloom/einloom.hpp"
#include "plan/overrides.hpp"

namespace einloom::detail {

/// An uncached plan with some of the planner's decisions made for it.
Plan make_plan(const Equation& equation, const std::vector<Layout>& operands,
               const Options& options, const Overrides& overrides);

}  // namespace einloom::detail
