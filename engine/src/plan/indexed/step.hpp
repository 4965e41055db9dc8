#pragma once

#include "plan/storage.hpp"
#include "schedule/tensors.hpp"

namespace einloom::detail {

/// Makes `placed` run one of a subtree's indexed operations.
void plan_indexed_step(const Subtree& subtree, int index, const Tensors& tensors,
                       const Extents& extents, const Target& target, const PlannedEinsum& plan,
                       const Storage& storage, PlacedStep& placed);

/// After its steps: finds what its pieces scatter to together, and makes room for copies of that.
void plan_scatters(const Subtree& subtree, const Tensors& tensors, const Target& target,
                   Storage& storage, PlannedSubtree& planned);

}  // namespace einloom::detail
