#pragma once

// Constants that a plan reads in a layout of its own.

#include "einloom/tensor.hpp"
#include "plan/planned.hpp"

namespace einloom::detail {

/// By operand, and null for those that each run is given.
using KeptOperands = std::vector<std::shared_ptr<const Tensor>>;

/// Makes a tensor one more operand of the plan, and returns its number.
std::size_t add_constant(std::shared_ptr<const Tensor> tensor, PlannedEinsum& plan,
                         KeptOperands& constants);

/// Copies the subtree's staged constants piece by piece, and has its steps read the copies.
void stage_constants(PlannedSubtree& subtree, PlannedEinsum& plan, KeptOperands& constants);

}  // namespace einloom::detail
