#pragma once

#include "order/network.hpp"

namespace einloom::detail {

/// Each side of a cut grows one tensor, from its far end towards the cut. On a lattice of three or
/// more dimensions that beats cutting the sides again, which adds each new cut to the old one.
/// `sides` has 0 or 1 for each input.
Tree sweep_order(const Network& network, const std::vector<char>& sides, const Poll& poll);

}  // namespace einloom::detail
