#pragma once

#include "emit/maps/step.hpp"

namespace einloom::detail {

/// The instructions of a step whose loops are set. It adds to the step's tables and scratch.
MapRoutine emit_routine(const MapNest& nest, const MapTile& tile, bool adds, const Machine& machine,
                        MapStep& step);

}  // namespace einloom::detail
