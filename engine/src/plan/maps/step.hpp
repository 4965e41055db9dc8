#pragma once

// From an operation that is a map, whose tensors are laid out and placed, to its step.

#include "plan/storage.hpp"
#include "schedule/tensors.hpp"

namespace einloom::detail {

/// Also tells the nest how far away each of its tensors will be.
std::vector<PlacedInput> place_inputs(const Subtree& subtree, const Operation& operation,
                                      const Tensors& tensors, const Storage& storage,
                                      MapNest& nest);

/// Makes `placed`, whose c has its place, run operation `index` of the subtree.
void plan_map_step(const Subtree& subtree, int index, const Tensors& tensors,
                   const Extents& extents, const Target& target, const PlannedEinsum& plan,
                   Storage& storage, PlacedStep& placed);

}  // namespace einloom::detail
