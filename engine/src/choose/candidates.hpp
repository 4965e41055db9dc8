#pragma once

// Lists the schemes that could run a step, and prices each as if it were one tile.

#include "choose/scheme.hpp"

namespace einloom::detail {

struct Candidate {
  SchemeChoice scheme;
  double cycles;
};

/// Four groups for the lanes, eight sets of tensors to pack, and some that sweep, straddle or
/// have narrow input formats.
using Candidates = SmallVector<Candidate, 64>;

/// Cheapest first. Those that cost over `slack` times the least may be left out, so an endless
/// slack lists all. `exchanged` is `swapped(nest)`.
Candidates candidates_for(const Nest& nest, const Nest& exchanged, const Target& target,
                          double slack);

}  // namespace einloom::detail
