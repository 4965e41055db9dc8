#include "plan/fitting.hpp"

#include "core/text.hpp"
#include "plan/lower.hpp"
#include "schedule/budget.hpp"
#include "schedule/schedule.hpp"

namespace einloom::detail {
namespace {

// With no memory limit, by design.
constexpr double cheap_slowdown = 1.15;
constexpr double least_saving = 0.75;          // The most of the workspace that slicing may leave.
constexpr double memory_share = 0.5;           // Of the machine's: the program has data of its own.
constexpr double unsliceable_bytes = 0x1p100;  // More than the most pieces can divide.

/// Fitted on Zen 5: the model does not see what it costs threads to hand each other large slices.
constexpr double clear_gain_over_fusion = 0.6;

constexpr double max_fusing_slowdown = 2;  // By design, to come within `fused_workspace_bytes`.

/// By design: fusion is not asked to shrink a temporary by more than this to meet a limit.
constexpr double most_fused_away = 0x1p20;

/// By design: an extended plan has larger steps, so a limit that the plan just meets could refuse
/// it.
constexpr std::size_t least_extended_bytes = 1 << 20;

void note_risks_to_range(PlannedEinsum& plan) {
  // What a user names is computed as written, so it underflows in plain loops too.
  const auto is_chosen = [&](int tensor) {
    return plan.graph.is_temporary(tensor) &&
           (tensor >= std::ssize(plan.tensor_names) || plan.tensor_names[tensor].empty());
  };
  plan.for_each_placed([&](const PlannedSubtree&, const PlacedStep& placed) {
    if (placed.map() != nullptr) {
      const MapOperation& own = plan.graph.maps[placed.operation->map];
      if (std::ranges::any_of(own.map->nodes, &MapNode::is_guarded))
        plan.multiplies_temporaries = true;
    }
    if (placed.indexed() != nullptr && placed.indexed()->step.is_guarded)
      plan.multiplies_temporaries = true;
    if (!placed.tensors) return;
    const auto [a, b, c] = placed.tensors->stored;
    if (a != no_tensor && (is_chosen(a) || is_chosen(b))) plan.multiplies_temporaries = true;
    if (const double size = std::abs(placed.coefficient.number); size > 0) {
      plan.least_coefficient = std::min(plan.least_coefficient, size);
      plan.largest_coefficient = std::max(plan.largest_coefficient, size);
    }
  });
}

class Planner {
 public:
  Planner(const Boundary& boundary, const Target& target, const Poll& poll, PlannedEinsum& plan)
      : boundary_(boundary),
        target_(target),
        plan_(plan),
        setting_{target.machine,
                 poll,
                 arithmetic_for(plan.compute_dtype),
                 std::ranges::all_of(plan.results,
                                     [&](const Layout& result) {
                                       return accumulates(result.dtype(), plan.compute_dtype);
                                     }),
                 !target.machine.policies.has_thresholds && target.overrides.seed != 0,
                 plan.semiring == Semiring::log,
                 plan.stripping.has_value()} {
    setting_.result_accumulates =
        (setting_.result_accumulates || plan.stripping) && !plan.is_extended;
  }

  void plan(Graph graph, std::optional<std::size_t> limit) {
    setting_.poll();
    if (graph.operations.size() > 1 || !graph.indexed.empty() || limit || setting_.copies_tensors)
      note_tensors(graph);
    setting_.poll();
    if (limit) return plan_within(graph, *limit);
    plan_freely(std::move(graph));
  }

 private:
  double largest_temporary(const Graph& graph) const {
    double elements = 0;
    for (const Operation& operation : graph.operations) {
      double all = 0;
      for (const int tensor : graph.tensors_of(operation)) {
        const bool counts = setting_.copies_tensors ||
                            (tensor == operation.c && graph.is_temporary(graph.stored(tensor)));
        all += counts ? graph.size_of(
                            graph.labels[graph.has_ties(tensor) ? graph.stored(tensor) : tensor])
                      : 0;
      }
      elements = std::max(elements, all);
    }
    return elements * setting_.element_bytes;
  }

  Tensors tensors_of(const Graph& graph) const {
    Tensors tensors(graph, plan_.compute_dtype, plan_.semiring);
    const auto for_each_outer = [&](const auto& visit) {
      for (int operand = 0; operand < graph.operand_count; ++operand)
        visit(operand, boundary_.operands[operand]);
      for (int result = 0; result < graph.result_count; ++result)
        visit(graph.first_result + result, boundary_.results[result]);
    };
    double bytes = 0;
    for_each_outer([&](int tensor, const TensorLayout& layout) {
      tensors[tensor] = layout;
      bytes += graph.size_of(graph.labels[tensor]) * setting_.element_bytes;
    });
    if (graph.operations.size() == 1) return tensors;
    // A temporary has just been made, but all the rest has been read since an operand was.
    for_each_outer([&](int tensor, const TensorLayout&) {
      tensors[tensor].descriptor.bytes_since_use = bytes;
    });
    return tensors;
  }

  void note_tensors(const Graph& graph) {
    const Tensors tensors = tensors_of(graph);
    setting_.touches = graph.touches();
    for (int operand = 0; operand < graph.operand_count && target_.constant_bytes > 0; ++operand) {
      if (tensors[operand].is_constant) setting_.constants.push_back(operand);
    }
    setting_.memory_orders.resize(graph.labels.size());
    for (int tensor = 0; tensor < std::ssize(graph.labels); ++tensor) {
      if (tensors[tensor].is_laid_out && setting_.touches[graph.stored(tensor)] > 0 &&
          !(boundary_.arranges_result && graph.is_result(tensor)))
        setting_.memory_orders[tensor] = tensors.axis_order(tensor);
    }
  }

  Judge judge() const {
    return [this](const Graph& graph, const Schedule& schedule) {
      Tensors tensors = tensors_of(graph);
      PlannedEinsum trial{plan_.operands, plan_.results, plan_.compute_dtype, plan_.machine};
      trial.semiring = plan_.semiring;
      trial.is_extended = plan_.is_extended;
      lower(schedule, tensors, {}, target_, setting_.poll, trial);
      std::vector<double> cycles;
      cycles.reserve(trial.waves.size());
      for (const PlannedWave& wave : trial.waves) cycles.push_back(wave.cycles);
      return cycles;
    };
  }

  /// Plans a schedule of the plan's graph, and returns the bytes it needs on one thread.
  std::size_t adopt(const Schedule& schedule) {
    Tensors tensors = tensors_of(plan_.graph);
    std::optional<Labels> result_order;
    if (boundary_.arranges_result) {
      result_order = tensors.memory_order(plan_.graph.first_result);
      tensors[plan_.graph.first_result].is_laid_out = false;
    }
    plan_.waves.clear();
    plan_.workspace_bytes = plan_.scratch_bytes = 0;
    plan_.cycles = plan_.unplanned_bytes = 0;
    lower(schedule, tensors, result_order, target_, setting_.poll, plan_);
    boundary_.note_layouts(tensors);
    return plan_.workspace_bytes + plan_.scratch_bytes;
  }

  double needed_bytes() const {
    return std::max(static_cast<double>(plan_.workspace_bytes), plan_.unplanned_bytes);
  }

  /// With the fresh pages of its workspace.
  double run_cycles() const {
    return plan_.unplanned_bytes > 0
               ? endless
               : plan_.cycles + needed_bytes() * target_.machine.write_cycles(Level::main);
  }

  void adopt_quickest(Graph graph) {
    plan_.slices_for_memory = false;
    const double bytes = largest_temporary(plan_.graph = std::move(graph));
    if (bytes <= unplannable_bytes) {
      adopt(quickest_schedule(plan_.graph, setting_, judge()));
      return;
    }
    plan_.waves.clear();
    plan_.unplanned_bytes = bytes;
    plan_.workspace_bytes = bytes < 0x1p63 ? static_cast<std::size_t>(bytes) : SIZE_MAX;
  }

  /// The quickest plan; sliced where a large workspace can be saved for little, or could not be
  /// had.
  void plan_freely(Graph graph) {
    setting_.poll();
    const double largest = largest_temporary(graph);
    if (plan_.has_maps) return plan_fused(graph, largest);
    if (largest * static_cast<double>(graph.operations.size()) <= usual_workspace_bytes ||
        largest > unsliceable_bytes)
      return adopt_quickest(std::move(graph));
    adopt_quickest(graph);
    if (needed_bytes() <= usual_workspace_bytes) return;
    const double room = memory_share * target_.machine.memory_bytes;
    const double quickest_cycles = needed_bytes() <= room ? run_cycles() : endless;
    Graph sliced = graph;
    BoundedSchedule thrifty =
        thrifty_schedule(sliced, setting_, usual_workspace_bytes, cheap_slowdown, 0);
    if (thrifty.bytes > room)
      thrifty = thrifty_schedule(sliced = graph, setting_, memory_share * room, cheap_slowdown,
                                 max_unasked_cycles);
    if (thrifty.bytes > std::min(least_saving * needed_bytes(), unplannable_bytes)) return;
    plan_.graph = std::move(sliced);
    plan_.slices_for_memory = true;
    adopt(thrifty.schedule);
    if (run_cycles() > cheap_slowdown * quickest_cycles) adopt_quickest(std::move(graph));
  }

  /// A map's intermediates are often far larger than its tensors, so the usual workspace is small,
  /// and is worth some time. Slices that fit it may also be quicker than those that fit L2.
  void plan_fused(const Graph& graph, double largest) {
    adopt_quickest(graph);
    if (largest > unsliceable_bytes || std::max(largest, needed_bytes()) <= fused_workspace_bytes)
      return;
    const auto score = [&] {
      return run_cycles() * price_of_workspace(needed_bytes(), target_.machine);
    };
    const double quickest = clear_gain_over_fusion * score();
    const auto adopt_sliced = [&](double bytes) {
      const auto sliced = [&] {
        return thrifty_schedule(plan_.graph = graph, setting_, bytes, max_fusing_slowdown, 0);
      };
      BoundedSchedule thrifty = sliced();
      // The small temporaries alone may need more, and then nothing is sliced.
      while (thrifty.bytes >= largest &&
             (bytes *= 4) < std::min(largest, 4 * usual_workspace_bytes))
        thrifty = sliced();
      plan_.slices_for_memory = true;
      if (thrifty.bytes > unplannable_bytes) return endless;
      adopt(thrifty.schedule);
      return score();
    };
    const double small = adopt_sliced(fused_workspace_bytes / 8);
    const double large = adopt_sliced(Room{fused_workspace_bytes}.for_one_step());
    if (quickest <= std::min(small, large)) return adopt_quickest(graph);
    if (small < large) adopt_sliced(fused_workspace_bytes / 8);
  }

  /// Slicing only estimates the bytes, so it is asked for less and less until a plan fits.
  void plan_within(const Graph& graph, std::size_t limit) {
    const MemoryBudget budget(limit);
    target_.scratch_bytes = std::min(target_.scratch_bytes, budget.for_packing());
    target_.partial_bytes = std::min(target_.partial_bytes, budget.for_split_k());
    target_.shared_bytes = 0;
    std::size_t needed = SIZE_MAX;
    const double largest = largest_temporary(graph);
    if (largest > unsliceable_bytes) refuse(largest, limit);
    if (largest <= std::min(unplannable_bytes, most_fused_away * static_cast<double>(limit)))
      needed = adopt(quickest_schedule(plan_.graph = graph, setting_, judge()));
    // Fusion's slices may be what meets the limit.
    plan_.slices_for_memory = largest > static_cast<double>(limit);
    bool may_shrink = graph.operations.size() > 1 || setting_.copies_tensors;
    for (Room room = budget.first_room(); needed > limit && may_shrink;) {
      const BoundedSchedule bounded = bounded_schedule(plan_.graph = graph, setting_, room.bytes);
      may_shrink = bounded.bytes <= room.bytes && room.bytes >= 1;
      if (bounded.bytes > unplannable_bytes) refuse(bounded.bytes, limit);
      plan_.slices_for_memory = true;
      const std::size_t taken = adopt(bounded.schedule);
      needed = std::min(needed, taken);
      room = budget.next_room(room, bounded.bytes, taken);
    }
    if (needed > limit) refuse(static_cast<double>(needed), limit);
    const std::size_t threads =
        (limit - plan_.workspace_bytes) / std::max<std::size_t>(plan_.scratch_bytes, 1);
    plan_.has_memory_limit = true;
    plan_.max_threads = static_cast<int>(std::clamp<std::size_t>(threads, 1, INT32_MAX));
    EINLOOM_INVARIANT(plan_.workspace_bytes + plan_.scratch_bytes <= limit);
  }

  [[noreturn]] static void refuse(double needed, std::size_t limit) {
    fail(ErrorKind::memory, "the plan needs ", bytes_text(needed), ", over the memory limit of ",
         bytes_text(static_cast<double>(limit)), "; raise the limit");
  }

  const Boundary& boundary_;
  Target target_;
  PlannedEinsum& plan_;
  Setting setting_;
};

}  // namespace

double price_of_workspace(double bytes, const Machine& machine) {
  return bytes > memory_share * machine.memory_bytes ? bytes
                                                     : std::max(bytes / fused_workspace_bytes, 1.0);
}

void plan_graph(Graph graph, const Boundary& boundary, std::optional<std::size_t> memory_limit,
                const Target& target, const Poll& poll, PlannedEinsum& plan) {
  if (memory_limit && plan.is_extended)
    memory_limit = std::max(*memory_limit, least_extended_bytes) / extended_growth;
  Planner(boundary, target, poll, plan).plan(std::move(graph), memory_limit);
  plan.is_extended ? spread_temporaries(plan) : note_risks_to_range(plan);
}

}  // namespace einloom::detail
