#pragma once

#include "machine/machine.hpp"

namespace einloom::differential {

/// The same CPU with tiny tiles and no thresholds, so that small cases reach every edge.
inline detail::Machine tiny_machine(detail::Machine machine, int tile_side = 5,
                                    bool streams = false) {
  machine.policies.has_thresholds = false;
  machine.policies.tile_side = tile_side;
  machine.policies.stream_from = streams ? 0 : detail::endless;
  return machine;
}

}  // namespace einloom::differential
