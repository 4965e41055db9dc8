#pragma once

#include "emit/maps/step.hpp"

namespace einloom::detail {

/// Has the instructions of each tile ask for the next tile's lines, in those inputs that L2 does
/// not hold, and in a result that is one slice of a tensor in main memory.
void fetch_next_tile(const MapNest& nest, const MapTile& tile, const Target& target, MapStep& step);

}  // namespace einloom::detail
