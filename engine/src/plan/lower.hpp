#pragma once

// From a schedule and the operands' strides to phases of planned steps.

#include <optional>

#include "plan/program.hpp"
#include "plan/tensors.hpp"

namespace einloom::detail {

/// Fills in the program's phases, memory and cycles. The operands are laid out in `tensors`; so is
/// the result, unless `result_order` gives an order that it need not keep.
void lower(const Schedule& schedule, Tensors& tensors, const std::optional<Labels>& result_order,
           const Target& target, Program& program);

}  // namespace einloom::detail
