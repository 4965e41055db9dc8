#pragma once

// Finds the cheapest of the kernels in kernels/move.hpp to copy one strided box to another.

#include "choose/per_axis.hpp"
#include "machine/machine.hpp"

namespace einloom::detail {

struct BoxAxis {
  std::int64_t extent;
  std::int64_t from;  ///< Strides in bytes.
  std::int64_t to;
};

struct Box {
  PerAxis<BoxAxis> axes;
  int element_bytes = 0;
  Hop origin{};

  /// Whether to follow the destination's order: the side that is not in cache should lead.
  bool writes_in_order = false;
};

/// Sorts the axes by the destination's strides and merges them, as a `MoveMethod` needs.
void simplify(Box& box);

/// One way to do a move. Its kernel covers some axes itself, and hops along the rest.
struct MoveMethod {
  MoveShape shape{};
  double cycles = endless;  ///< For each element.
  std::int64_t run_bytes = 0;
  AxisList inner;   ///< Adjacent in the destination.
  AxisList across;  ///< Adjacent in the source.
};

MoveMethod by_runs(const Box& box, const Machine& machine);

/// By runs, by transposes or by interleaving.
MoveMethod best_method(const Box& box, const Machine& machine);

/// The leading axes that make whole vectors in the destination, the last perhaps cut short.
/// Empty if the destination has no run as long as a vector.
PerAxis<BoxAxis> window_pattern(const Box& box, const Machine& machine);

/// For each element, if shuffled from windows. Judges by the first vector alone.
double window_cycles(const Box& box, const Machine& machine);

/// For each element of any box by its cheapest method, with both sides in L1.
double move_cycles(Box box, const Machine& machine);

}  // namespace einloom::detail
