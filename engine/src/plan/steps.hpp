#pragma once

// From one operation, whose tensors are laid out and placed, to the steps that compute it.

#include "plan/storage.hpp"
#include "schedule/tensors.hpp"

namespace einloom::detail {

/// Unless `may_copy`, it can apply alpha and beta even if it is a plain copy.
Step plan_step(const Nest& nest, const Target& target, bool may_copy);

/// For a step whose sum must not be split.
Target unsplit(Target target);

/// Appends a step for operation `index` of the subtree, and for split-K a second that reduces its
/// parts. `extents` has each label's extent in one piece.
void add_steps(const Subtree& subtree, int index, const Tensors& tensors, const Extents& extents,
               const Target& target, const PlannedEinsum& plan, Storage& storage,
               std::vector<PlacedStep>& steps);

}  // namespace einloom::detail
