#pragma once

// While the steps of one piece run, they ask for the memory of the next. Each would otherwise wait
// for its own tensors, and memory would be idle during the rest.

#include "plan/storage.hpp"
#include "schedule/tensors.hpp"

namespace einloom::detail {

/// Adds that to a subtree whose steps are planned, if it pays. `extents` are those of a whole
/// piece.
void fetch_next_piece(const Subtree& subtree, const Tensors& tensors, const Extents& extents,
                      const Target& target, Storage& storage, PlannedSubtree& planned);

}  // namespace einloom::detail
