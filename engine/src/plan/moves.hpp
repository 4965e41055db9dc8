#pragma once

// Plans the copy of one strided box to another with the cheapest of the kernels in move.hpp.

#include "kernels/kernel_set.hpp"
#include "plan/per_axis.hpp"
#include "plan/table_store.hpp"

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

struct Move {
  MoveKernel kernel = nullptr;
  MoveTables tables{};
  double elements = 0;
  double ticks = 0;
};

/// Cycles for each element, with both sides in the first cache.
double move_cycles(Box box, const KernelSet& kernels);

Move plan_move(Box box, const KernelSet& kernels, TableStore& store);

/// A move of kind `runs`, whose tables also suit the kernel for `streams`.
Move plan_runs(Box box, const KernelSet& kernels, TableStore& store);

}  // namespace einloom::detail
