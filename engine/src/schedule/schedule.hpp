#pragma once

// Groups a graph's operations into waves. Each function may add tensors to the graph.

#include "schedule/waves.hpp"

namespace einloom::detail {

/// The cycles of each wave of a schedule, by the fine model.
using Judge = std::function<std::vector<double>(const Graph&, const Schedule&)>;

/// For speed: operations on large tensors run together slice by slice in cache, and small
/// independent ones side by side. The judge has the last word on how groups run.
Schedule quickest_schedule(Graph& graph, const Setting& setting, const Judge& judge);

/// By design, some ten hours of a core. Summed labels can slice anything to any size, so past this
/// they are left whole: a quick refusal serves better than a run that nobody expects to end.
inline constexpr double max_unasked_cycles = 1e14;

struct BoundedSchedule {
  Schedule schedule;

  /// More than was asked for if slicing can go no further.
  double bytes;
};

/// Slices the graph until its temporaries take about `bytes`.
BoundedSchedule bounded_schedule(Graph& graph, const Setting& setting, double bytes);

/// As that, where no limit was given: only by cuts that keep the work under `slowdown` times what
/// it was, or under `max_cycles`. Threads share each step, so they add no memory.
BoundedSchedule thrifty_schedule(Graph& graph, const Setting& setting, double bytes,
                                 double slowdown, double max_cycles);

}  // namespace einloom::detail
