#pragma once

// From a schedule and the operands' strides to waves of planned steps.

#include <optional>

#include "plan/planned.hpp"
#include "schedule/tensors.hpp"

namespace einloom::detail {

/// Fills in the plan's waves, memory and cycles. The operands are laid out in `tensors`; so is
/// the result, unless `result_order` gives an order that it need not keep.
void lower(const Schedule& schedule, Tensors& tensors, const std::optional<Labels>& result_order,
           const Target& target, const Poll& poll, PlannedEinsum& plan);

}  // namespace einloom::detail
