#pragma once

// An operation of the log semiring, as an ordinary one between exponentials:
//
//   c = log(exp(a - max a) * exp(b - max b)) + max a + max b
//
// where each maximum is over the summed axes, so it is a shift for each row and for each column.
// Elements that this loses are summed again; see run/semirings/log_tiles.hpp.

#include "plan/storage.hpp"

namespace einloom::detail {

/// `whole` has the operation's places and strides, and no step. Appends the steps that compute it.
void add_log_steps(const Nest& nest, const PlacedStep& whole, int index, const Target& target,
                   Storage& storage, std::vector<PlacedStep>& steps);

}  // namespace einloom::detail
