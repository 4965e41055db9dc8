#pragma once

#include "choose/maps/cost.hpp"

namespace einloom::detail {

/// Which axes of a map fill the lanes and the rows of its tiles, and the order of the tiles.
MapTile choose_tile(const MapNest& nest, const Target& target);

}  // namespace einloom::detail
