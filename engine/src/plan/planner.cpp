#include "plan/planner.hpp"

#include <cmath>
#include <utility>

#include "core/dtypes.hpp"
#include "core/text.hpp"
#include "order/path.hpp"
#include "plan/fitting.hpp"
#include "plan/hidden_terms.hpp"
#include "plan/repeated.hpp"
#include "plan/short_steps.hpp"
#include "schedule/budget.hpp"
#include "schedule/operands.hpp"

namespace einloom::detail {
namespace {

/// By design: a larger factor is shared out among the operands' steps, lest it overflow or the
/// temporaries vanish without it.
constexpr double max_repeats = 0x1p64;

/// By design: each piece that is added to a logarithm rounds it, and in float32 many would stall
/// it.
constexpr std::int64_t max_narrow_log_pieces = 32;

/// The result with the strides that planning gave it.
Layout arranged_result(const Problem& problem, const Tensors& tensors) {
  Dims strides = problem.result.strides();
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    if (problem.result.shape()[axis] == 1) continue;
    strides[axis] = tensors.stride(tensors.graph().first_result, problem.output[axis]);
  }
  return {problem.result.dtype(), problem.result.shape(), strides};
}

/// Sets `repeats` from the summed labels that nothing varies along.
void count_repeats(const Problem& problem, const Network& network, PlannedEinsum& plan) {
  const bool is_idempotent = plan.compute_dtype == DType::boolean ||
                             plan.semiring == Semiring::max_plus ||
                             plan.semiring == Semiring::min_plus;
  std::vector<char> looped(problem.sizes.size());
  for (const Label label : problem.output) looped[label] = 1;
  for (const Labels& input : network.inputs) {
    for (const Label label : input) looped[label] = 1;
  }
  if (is_idempotent) return;
  std::vector<double> by_operand(problem.inputs.size(), 1);
  for (std::size_t operand = 0; operand < by_operand.size(); ++operand) {
    for (const Label label : problem.inputs[operand]) {
      if (std::exchange(looped[label], 1) != 0) continue;
      const auto size = static_cast<double>(problem.sizes[label]);
      by_operand[operand] *= size;
      plan.repeats *= size;
      plan.log_repeats += std::log(size);
      plan.wrapped_repeats *= static_cast<std::uint64_t>(problem.sizes[label]);
    }
  }
  if (plan.repeats <= max_repeats || plan.semiring == Semiring::log ||
      !is_inexact(plan.compute_dtype))
    return;
  plan.repeats = 1;
  plan.operand_repeats = std::move(by_operand);
}

/// A diagonal is measured alone, since nothing else of its operand is read.
std::vector<Reals> reals_read(const StridedNetwork& strided) {
  std::vector<Reals> reals;
  reals.reserve(strided.inputs.size());
  for (const TensorLayout& input : strided.inputs) {
    Dims shape;
    for (const Label label : strided.network.inputs[reals.size()])
      shape.push_back(strided.network.sizes[label]);
    reals.push_back(
        reals_of(Layout(input.descriptor.stored, shape, Dims(std::span(input.strides)))));
  }
  return reals;
}

/// A path that the caller gave is followed as it is, unless it leaves some pairs to einloom.
bool answers_for_range(const Options& options, const PlannedEinsum& plan) {
  const auto is_open = [](const std::vector<std::size_t>& step) { return step.size() > 2; };
  return plan.semiring == Semiring::sum_product && is_inexact(plan.compute_dtype) &&
         (!options.path || options.path_is_hint || options.strip_exponent ||
          plan.operands.size() < 3 || std::ranges::any_of(*options.path, is_open));
}

/// Also gives the problem the result that the steps write.
Stripping stripping_for(Problem& problem, const Machine& machine) {
  Stripping stripping;
  if (const DType wide = temporary_dtype(problem.compute_dtype); problem.result.dtype() != wide) {
    const Options narrow{.output = problem.result,
                         .compute_dtype = problem.compute_dtype,
                         .casting = Casting::unsafe};
    stripping.wide_result = problem.result = Layout(wide, problem.result.shape());
    stripping.narrowing = plan_einsum("...->...", {problem.result}, narrow, {machine});
  }
  stripping.mantissa = reals_of(problem.result);
  return stripping;
}

}  // namespace

bool needs_wide_logarithms(const PlannedEinsum& plan) {
  const auto sums_many = [](const PlannedWave& wave) {
    return wave.subtrees[0].summed_pieces / wave.subtrees[0].partials > max_narrow_log_pieces;
  };
  return plan.semiring == Semiring::log && plan.compute_dtype != DType::float64 &&
         std::ranges::any_of(plan.waves, sums_many);
}

SearchRequest request_of(const Options& options, DType compute_dtype, const Machine& machine) {
  if (options.search > Search::anneal || options.minimize > Objective::size) {
    fail(ErrorKind::argument, "search or minimize is outside its enumeration");
  }
  if (options.search_seconds &&
      (!std::isfinite(*options.search_seconds) || *options.search_seconds < 0)) {
    fail(ErrorKind::argument, "search_seconds is ", *options.search_seconds,
         ", which is no length of time");
  }
  const DType arithmetic = arithmetic_for(compute_dtype);
  SearchRequest request{machine.product_cycles(arithmetic), options.search, options.minimize,
                        options.search_seconds, machine.prices.waking};
  if (options.memory_limit)
    request.room = MemoryBudget(*options.memory_limit).first_room().for_one_step() /
                   static_cast<double>(size_of(arithmetic));
  return request;
}

namespace {

std::shared_ptr<const PlannedEinsum> plan_problem(Problem problem, std::vector<Layout> operands,
                                                  const Options& options, const Target& target,
                                                  const SearchHost& host, const Tree* known_order,
                                                  Repeats repeats, bool is_extended = false) {
  const SearchRequest request = request_of(options, problem.compute_dtype, target.machine);
  auto shared = std::make_shared<PlannedEinsum>(
      PlannedEinsum{std::move(operands), {problem.result}, problem.compute_dtype, target.machine});
  PlannedEinsum& plan = *shared;
  plan.casting = options.casting;
  plan.semiring = options.semiring;
  plan.is_extended = is_extended;
  plan.label_names = std::move(problem.names);
  plan.result_extents = {extent_of(problem.result)};
  plan.operand_extents.reserve(plan.operands.size());
  for (const Layout& operand : plan.operands) plan.operand_extents.push_back(extent_of(operand));

  if (options.strip_exponent) plan.stripping = stripping_for(problem, target.machine);

  host.poll();
  StridedNetwork strided = strided_network(problem, plan.operands);
  plan.tree = known_order != nullptr ? *known_order
              : options.path         ? tree_of(*options.path, strided.network, request, host)
                                     : search_order(strided.network, request, host);
  // A path does not say which of a pair is on the left, and must give the same plan again.
  for (auto& [left, right] : plan.tree) {
    if (left > right) std::swap(left, right);
  }
  if (problem.result.size() == 0) return shared;

  plan.is_empty_sum = std::ranges::count(problem.sizes, 0) > 0;
  if (plan.is_empty_sum) {
    strided.network.inputs = {{}};
    strided.inputs = {{{DType::float64, problem.compute_dtype}, {}, true}};
  } else {
    plan.naive_products = 1;
    for (const std::int64_t size : problem.sizes) plan.naive_products *= static_cast<double>(size);
    count_repeats(problem, strided.network, plan);
    if (plan.stripping) plan.stripping->operands = reals_read(strided);
  }
  const bool arranges_result = options.order == Order::fastest && !options.output &&
                               !(plan.stripping && plan.stripping->wide_result) &&
                               !is_plain_matmul(problem, plan.operands);
  if (plan.stripping) strided.output.descriptor.via = strided.output.descriptor.stored;
  std::optional<TensorLayout> arranged;
  const auto note_layouts = [&](const Tensors& tensors) {
    if (!arranges_result) return;
    plan.results[0] = arranged_result(problem, tensors);
    arranged = tensors[tensors.graph().first_result];
  };
  plan_graph(graph_of(strided.network, plan.is_empty_sum ? Tree{} : plan.tree),
             {strided.inputs, {&strided.output, 1}, arranges_result, std::ref(note_layouts)},
             options.memory_limit, target, host.poll, plan);
  if (arranged) strided.output = *std::move(arranged);
  if (is_extended) return shared;
  plan.hidden_terms = HiddenTerms::of(plan, strided, options.memory_limit);
  if ((!options.path || options.path_is_hint) && !options.strip_exponent && !plan.is_empty_sum &&
      plan.operand_repeats.empty() && options.semiring == Semiring::sum_product &&
      options.minimize == Objective::time)
    share_products(plan, strided, repeats, options.memory_limit, target, host);
  plan.short_steps = short_steps_of(plan);
  if (!answers_for_range(options, plan)) return shared;
  plan.plan_extended = [problem = std::move(problem), limit = options.memory_limit,
                        overrides = lasting(target.overrides)](const PlannedEinsum& own,
                                                               const SearchHost& search) {
    Problem same = problem;
    same.result = own.results[0];
    return plan_problem(std::move(same), own.operands,
                        {.memory_limit = limit, .strip_exponent = own.stripping.has_value()},
                        {own.machine, overrides}, search, &own.tree, Repeats::none, true);
  };
  return shared;
}

}  // namespace

std::shared_ptr<const PlannedEinsum> plan_einsum(const Equation& equation,
                                                 std::vector<Layout> operands,
                                                 const Options& options, const Target& target,
                                                 const SearchHost& host, const Tree* known_order,
                                                 Repeats repeats) {
  Problem problem = bind_problem(equation, operands, options);
  auto plan = plan_problem(std::move(problem), std::move(operands), options, target, host,
                           known_order, repeats);
  if (!needs_wide_logarithms(*plan)) return plan;
  Problem wide = bind_problem(equation, plan->operands, options);
  wide.compute_dtype = DType::float64;
  return plan_problem(std::move(wide), plan->operands, options, target, host, &plan->tree, repeats);
}

}  // namespace einloom::detail
