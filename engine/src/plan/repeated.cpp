#include "plan/repeated.hpp"

#include "plan/program_planner.hpp"
#include "rewrite/products.hpp"

namespace einloom::detail {
namespace {

// By design.
constexpr double cycles_worth_a_plan = 1e7;
constexpr double clear_gain = 0.9;
constexpr std::size_t max_more_scratch = std::size_t{2} << 20;

/// With the longest stride first, so that an array and its transpose come out alike.
std::pair<Layout, Labels> in_memory_order(const TensorLayout& input, const Labels& labels,
                                          const Extents& sizes) {
  Labels axes = first_labels(labels.size());
  std::ranges::stable_sort(axes, std::greater(), [&](int axis) { return input.strides[axis]; });
  Dims strides;
  for (Label& axis : axes) {
    strides.push_back(input.strides[axis]);
    axis = labels[axis];
  }
  return {Layout(input.descriptor.stored, shape_of(axes, sizes), strides), axes};
}

}  // namespace

void share_products(PlannedEinsum& plan, const StridedNetwork& strided, Repeats repeats,
                    std::optional<std::size_t> memory_limit, const Target& target,
                    const SearchHost& host) {
  const Machine& machine = target.machine;
  if (repeats == Repeats::none || plan.cycles < machine.threshold(cycles_worth_a_plan)) return;
  const Network& network = strided.network;
  const Layout result(strided.output.descriptor.stored, shape_of(network.output, network.sizes),
                      strided.output.strides);
  Formulas formulas{{}, {}, plan.compute_dtype};
  ProgramCall call{{}, std::vector<bool>(network.inputs.size()), {result}, {-1}};
  Product product{Ring{formulas.dtype}.whole(1), {}, network.output, network.sizes};
  bool shares = false;
  for (int index = 0; index < std::ssize(network.inputs); ++index) {
    const TensorLayout& input = strided.inputs[index];
    const auto [layout, labels] = in_memory_order(input, network.inputs[index], network.sizes);
    call.inputs.push_back(layout);
    formulas.add({"", layout.shape(), {}, index});
    int read = first_at_address(repeats, index);
    if (call.inputs[read] != layout) read = index;
    shares = shares || read != index;
    product.factors.push_back({read, labels, input.descriptor.conjugated});
  }
  if (!shares) return;
  formulas.outputs = {formulas.add({"", result.shape(), {compacted(std::move(product))}})};
  try {
    PlannedEinsum shared = plan_formulas(std::move(formulas), call, {result},
                                         {.memory_limit = memory_limit}, target, host)
                               .main;
    const bool gains = shared.unplanned_bytes == 0 &&
                       machine.threshold(shared.cycles) <= clear_gain * plan.cycles &&
                       shared.scratch_bytes <= plan.scratch_bytes + max_more_scratch;
    if (shared.workspace_bytes > plan.workspace_bytes || !gains) return;
    shared.operands = std::move(plan.operands);
    shared.results = std::move(plan.results);
    shared.operand_extents = std::move(plan.operand_extents);
    shared.casting = plan.casting;
    shared.repeats = plan.repeats;
    shared.wrapped_repeats = plan.wrapped_repeats;
    shared.naive_products = plan.naive_products;
    shared.label_names.clear();
    shared.tree = std::move(plan.tree);
    plan = std::move(shared);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::memory) throw;
  }
}

}  // namespace einloom::detail
