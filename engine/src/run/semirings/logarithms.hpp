#pragma once

// The passes before and after an ordinary product in the log semiring; see plan/logarithms.hpp.

#include "run/semirings/log_operands.hpp"
#include "run/team.hpp"

namespace einloom::detail {

void run_log_pass(const LogPass& pass, LogOperands operands, const KernelSet& kernels, Team& team,
                  const Worker& worker);

}  // namespace einloom::detail
