#pragma once

// The passes before and after an ordinary product in the log semiring; see plan/logarithms.hpp.

#include "run/crew.hpp"
#include "run/log_operands.hpp"

namespace einloom::detail {

void run_log_pass(const LogPass& pass, LogOperands operands, const KernelSet& kernels,
                  Crew& crew, const Worker& worker);

}  // namespace einloom::detail
