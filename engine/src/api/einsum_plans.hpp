#pragma once

#include <memory>

#include "plan/planned.hpp"

namespace einloom::detail {

/// The plan for these operands, from the cache or else made now. `out` may be null. Where one array
/// is passed twice, the plan may hold only for operands that repeat alike. A caller that
/// `has_own_cache` of weak references gets a pointer that lasts as long as the cache's entry.
std::shared_ptr<const PlannedEinsum> cached_plan(const Equation& equation, Operands operands,
                                                 const Options& options, const Layout* out,
                                                 const RunOptions& run_options = {},
                                                 bool has_own_cache = false);

/// With the default options.
std::shared_ptr<const PlannedEinsum> cached_plan(const Equation& equation, Operands operands,
                                                 const Layout& out);

void clear_plan_cache();

}  // namespace einloom::detail
