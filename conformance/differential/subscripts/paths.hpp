#pragma once

#include <map>
#include <string>

#include "plan/planned.hpp"

namespace einloom::differential {

/// How many plans took each path through the gathers and scatters, by its name.
using PathCounts = std::map<std::string, std::int64_t>;

/// A path that the plan does not take is listed too.
void count_paths(const detail::PlannedEinsum& plan, PathCounts& counts);

}  // namespace einloom::differential
