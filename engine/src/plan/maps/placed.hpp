#pragma once

#include "emit/maps/step.hpp"
#include "emit/walk.hpp"
#include "plan/place.hpp"

namespace einloom::detail {

/// Where a map or an indexed step finds one of its inputs.
struct PlacedInput {
  Place place;
  int stored;

  /// For each of the subtree's loops, the bytes from one piece to the next.
  std::vector<std::int64_t> piece_strides = {};

  /// If underflow may have taken from it.
  std::optional<Reals> reals = {};
};

struct PlacedMap {
  MapStep step;

  /// Of a split reduction.
  Place parts = {};

  double elements = 0;  ///< For `explain`.
};

}  // namespace einloom::detail
