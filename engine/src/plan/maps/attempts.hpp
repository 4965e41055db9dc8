#pragma once

// Plans a program in ways that take ever more work and less memory, until one serves.

#include "plan/program_planner.hpp"

namespace einloom::detail {

/// Plans these formulas, with shared products or without. Throws if they pass the memory limit.
using Attempt = std::function<PlannedProgram(Formulas formulas, bool shares)>;

PlannedProgram thriftiest(const Formulas& formulas, std::optional<std::size_t> limit,
                          const Attempt& attempt);

}  // namespace einloom::detail
