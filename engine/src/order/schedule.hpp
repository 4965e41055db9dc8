#pragma once

// Groups a graph's operations into stages. Both may add operations, to finish a sliced sum.

#include "order/slicing.hpp"

namespace einloom::detail {

struct ScheduleRules {
  /// Whether partial sums can be added up in the result itself, with no rounding between.
  bool result_accumulates;

  /// Below this many cycles, work is not shared among threads.
  double cycles_worth_threads;

  /// For tests: fuse whatever can be, however small.
  bool fuses_all = false;
};

/// For speed: chains with large temporaries run slice by slice in cache, and small independent
/// branches side by side.
Schedule quickest_schedule(Graph& graph, const Setting& setting, const ScheduleRules& rules);

struct BoundedSchedule {
  Schedule schedule;

  /// More than was asked for if slicing can go no further.
  double bytes;
};

/// Slices the whole graph until its temporaries take about `bytes`.
BoundedSchedule bounded_schedule(Graph& graph, const Setting& setting, const ScheduleRules& rules,
                                 double bytes);

}  // namespace einloom::detail
