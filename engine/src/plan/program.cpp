#include "plan/program.hpp"

#include <cmath>

#include "core/dtypes.hpp"
#include "core/text.hpp"
#include "order/path.hpp"
#include "order/schedule.hpp"
#include "plan/lower.hpp"
#include "plan/operands.hpp"

namespace einloom::detail {
namespace {

/// A temporary this large cannot even be addressed, so its steps are not planned.
constexpr double unplannable_bytes = 0x1p48;

/// The result with the strides that planning gave it.
Layout arranged_result(const Problem& problem, const Tensors& tensors) {
  Dims strides = problem.result.strides();
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    if (problem.result.shape()[axis] == 1) continue;
    strides[axis] = tensors.stride(tensors.graph().result, problem.output[axis]);
  }
  return {problem.result.dtype(), problem.result.shape(), strides};
}

SearchRequest request_of(const Options& options) {
  if (options.search > Search::anneal || options.minimize > Objective::size) {
    fail(ErrorKind::argument, "search or minimize is outside its enumeration");
  }
  if (options.search_seconds &&
      (!std::isfinite(*options.search_seconds) || *options.search_seconds < 0)) {
    fail(ErrorKind::argument, "search_seconds is ", *options.search_seconds,
         ", which is no length of time");
  }
  return {options.search, options.minimize, options.search_seconds};
}

/// From a contraction order to a program's phases.
class Planner {
 public:
  Planner(const Problem& problem, const StridedNetwork& strided, const Options& options,
          const Target& target, Program& program)
      : problem_(problem),
        strided_(strided),
        target_(target),
        program_(program),
        arranges_result_(options.order == Order::fastest && !options.output &&
                         !is_plain_matmul(problem, program.operands)) {
    const DType arithmetic = arithmetic_for(problem.compute_dtype);

    rules_ = {problem.result.dtype() == problem.compute_dtype && !is_half(problem.compute_dtype),
              cycles_worth_threads,
              target.overrides.tiny_tiles && target.overrides.cost_noise != 0};
    const auto bytes = static_cast<double>(size_of(arithmetic));
    setting_ = {bytes,
                bytes * (is_complex(arithmetic) ? 1.3 : 0.65) / target.kernels->vector_bytes,
                target.caches.second,
                target.caches.last,
                {}};
  }

  void plan(Graph graph, std::optional<std::size_t> limit) {
    if (graph.operations.size() > 1) note_memory_orders(graph);
    double products = 0;
    for (const Operation& operation : graph.operations) {
      if (graph.operations.size() > 2) products += graph.size_of(graph.labels_of(operation));
    }
    if (products * setting_.cycles_per_product > 10 * cycles_worth_threads)
      target_.cycles_worth_sharing /= 3;
    if (limit) {
      plan_within(graph, *limit);
    } else if (const double bytes = largest_temporary(graph); bytes > unplannable_bytes) {
      program_.graph = std::move(graph);
      program_.unplanned_bytes = bytes;
      program_.workspace_bytes = bytes < 0x1p63 ? static_cast<std::size_t>(bytes) : SIZE_MAX;
    } else {
      program_.graph = std::move(graph);
      adopt(quickest_schedule(program_.graph, setting_, rules_));
    }
  }

 private:
  double largest_temporary(const Graph& graph) const {
    double elements = 0;
    for (const Operation& operation : graph.operations) {
      if (operation.c != graph.result)
        elements = std::max(elements, graph.size_of(graph.labels[operation.c]));
    }
    return elements * setting_.element_bytes;
  }

  Tensors tensors_of(const Graph& graph) const {
    Tensors tensors(graph, problem_.compute_dtype);
    for (int operand = 0; operand < graph.operand_count; ++operand)
      tensors[operand] = strided_.inputs[operand];
    tensors[graph.result] = strided_.output;
    if (graph.operations.size() == 1) return tensors;
    // A temporary has just been made, but all the rest has been read since an operand was.
    double bytes = graph.size_of(graph.labels[graph.result]) * setting_.element_bytes;
    for (int operand = 0; operand < graph.operand_count; ++operand)
      bytes += graph.size_of(graph.labels[operand]) * setting_.element_bytes;
    for (int operand = 0; operand < graph.operand_count; ++operand)
      tensors[operand].port.bytes_since_use = bytes;
    tensors[graph.result].port.bytes_since_use = bytes;
    return tensors;
  }

  void note_memory_orders(const Graph& graph) {
    const Tensors tensors = tensors_of(graph);
    setting_.memory_orders.resize(graph.labels.size());
    for (int operand = 0; operand < graph.operand_count; ++operand)
      setting_.memory_orders[operand] = tensors.memory_order(operand);
    if (!arranges_result_)
      setting_.memory_orders[graph.result] = tensors.memory_order(graph.result);
  }

  /// Plans a schedule of the program's graph, and returns the bytes it needs on one thread.
  std::size_t adopt(const Schedule& schedule) {
    Tensors tensors = tensors_of(program_.graph);
    std::optional<Labels> result_order;
    if (arranges_result_) {
      result_order = tensors.memory_order(program_.graph.result);
      tensors[program_.graph.result].is_laid_out = false;
    }
    program_.phases.clear();
    program_.workspace_bytes = program_.scratch_bytes = 0;
    program_.cycles = 0;
    lower(schedule, tensors, result_order, target_, program_);
    if (arranges_result_) program_.result = arranged_result(problem_, tensors);
    return program_.workspace_bytes + program_.scratch_bytes;
  }

  /// Slicing only estimates the bytes, so it is asked for less and less until a plan fits.
  void plan_within(const Graph& graph, std::size_t limit) {
    target_.scratch_bytes = std::min(target_.scratch_bytes, limit / 4);
    target_.partial_bytes = std::min(target_.partial_bytes, limit / 8);
    std::size_t needed = SIZE_MAX;
    if (largest_temporary(graph) <= unplannable_bytes) {
      needed = adopt(quickest_schedule(program_.graph = graph, setting_, rules_));
    }
    bool may_shrink = graph.operations.size() > 1;
    for (double room = std::min(0.85 * static_cast<double>(limit), unplannable_bytes);
         needed > limit && may_shrink; room *= 0.6) {
      const BoundedSchedule bounded =
          bounded_schedule(program_.graph = graph, setting_, rules_, room);
      may_shrink = bounded.bytes <= room && room >= 1;
      if (bounded.bytes > unplannable_bytes) refuse(bounded.bytes, limit);
      needed = std::min(needed, adopt(bounded.schedule));
    }
    if (needed > limit) refuse(static_cast<double>(needed), limit);
    const std::size_t threads =
        (limit - program_.workspace_bytes) / std::max<std::size_t>(program_.scratch_bytes, 1);
    program_.has_memory_limit = true;
    program_.max_threads = static_cast<int>(std::clamp<std::size_t>(threads, 1, INT32_MAX));
  }

  [[noreturn]] static void refuse(double needed, std::size_t limit) {
    fail(ErrorKind::memory, "the plan needs ", bytes_text(needed), ", over the memory limit of ",
         bytes_text(static_cast<double>(limit)));
  }

  const Problem& problem_;
  const StridedNetwork& strided_;
  Target target_;
  Program& program_;
  bool arranges_result_;
  ScheduleRules rules_{};
  Setting setting_{};
};

}  // namespace

std::shared_ptr<const Program> plan_program(const Equation& equation, std::vector<Layout> operands,
                                            const Options& options, const Overrides& overrides,
                                            const SearchHost& host) {
  Problem problem = bind_problem(equation, operands, options);
  const SearchRequest request = request_of(options);
  const Target target = target_for(overrides);
  auto shared = std::make_shared<Program>(
      Program{std::move(operands), problem.result, problem.compute_dtype});
  Program& program = *shared;
  program.kernels = target.kernels;
  program.names = std::move(problem.names);
  program.result_extent = extent_of(problem.result);
  program.operand_extents.reserve(program.operands.size());
  for (const Layout& operand : program.operands)
    program.operand_extents.push_back(extent_of(operand));

  StridedNetwork strided = strided_network(problem, program.operands);
  program.tree = options.path ? tree_of(*options.path, strided.network)
                              : search_order(strided.network, request, host);
  if (problem.result.size() == 0) return shared;

  program.is_empty_sum = std::ranges::count(problem.sizes, 0) > 0;
  if (program.is_empty_sum) {
    strided.network.inputs = {{}};
    strided.inputs = {{{problem.compute_dtype, problem.compute_dtype}, {}, true}};
  } else {
    program.naive_products = 1;
    for (const std::int64_t size : problem.sizes)
      program.naive_products *= static_cast<double>(size);
    count_repeats(problem, strided.network, program);
  }
  Planner(problem, strided, options, target, program)
      .plan(graph_of(strided.network, program.is_empty_sum ? Tree{} : program.tree),
            options.memory_limit);
  return shared;
}

std::size_t Program::memory_bytes() const {
  std::size_t bytes =
      sizeof(Program) + operands.size() * (sizeof(Layout) + 256) + names.size() * 48;
  for (const Phase& phase : phases) {
    for (const Routine& routine : phase.routines) {
      for (const std::vector<Call>* calls : {&routine.calls, &routine.edge_calls}) {
        for (const Call& call : *calls) {
          bytes += sizeof(Call) + call.step.memory_bytes();
          if (call.scaling_step) bytes += call.scaling_step->memory_bytes();
        }
      }
    }
  }
  return bytes;
}

}  // namespace einloom::detail
