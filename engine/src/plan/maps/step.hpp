#pragma once

// From an operation that is a map, whose tensors are laid out and placed, to its step.

#include "plan/storage.hpp"
#include "schedule/tensors.hpp"

namespace einloom::detail {

/// Makes `placed`, whose c has its place, run operation `index` of the subtree.
void plan_map_step(const Subtree& subtree, int index, const Tensors& tensors,
                   const Extents& extents, const Target& target, const PlannedEinsum& plan,
                   Storage& storage, PlacedStep& placed);

}  // namespace einloom::detail
