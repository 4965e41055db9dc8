#pragma once

// From a graph to a plan's waves: the quickest that fit in memory.

#include <functional>
#include <optional>

#include "choose/target.hpp"
#include "plan/planned.hpp"
#include "schedule/tensors.hpp"

namespace einloom::detail {

/// By design: with no memory limit, a plan is sliced if it would need more and that costs little.
inline constexpr double usual_workspace_bytes = 0x1p28;

/// By design: the same for a program with maps, where it may cost more.
inline constexpr double fused_workspace_bytes = 40 << 20;

/// For such a program with no limit: the factor on a plan's time for the workspace that it needs.
double price_of_workspace(double bytes, const Machine& machine);

/// The tensors of a graph that outlive a run.
struct Boundary {
  /// A constant that is not laid out gets the layout that its readers like best.
  std::span<const TensorLayout> operands;
  std::span<const TensorLayout> results;

  /// Whether the one result may get another order, where that is clearly quicker.
  bool arranges_result = false;

  /// Is shown the layouts of each schedule that is planned. The last is the plan's.
  std::function<void(const Tensors&)> note_layouts;
};

/// Whether sums can be added up in a result of this dtype, with no rounding between.
inline bool accumulates(DType result, DType compute_dtype) {
  return result == compute_dtype && !is_half(compute_dtype);
}

/// For a plan that is made later: without the callback, which may be gone by then.
inline Overrides lasting(Overrides overrides) {
  overrides.revise = nullptr;
  return overrides;
}

/// Fills in the plan's graph, waves, memory and cycles. Throws if nothing fits the limit.
void plan_graph(Graph graph, const Boundary& boundary, std::optional<std::size_t> memory_limit,
                const Target& target, const Poll& poll, PlannedEinsum& plan);

}  // namespace einloom::detail
