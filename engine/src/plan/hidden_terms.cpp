#include "plan/hidden_terms.hpp"

#include <utility>

#include "core/dtypes.hpp"
#include "plan/fitting.hpp"

namespace einloom::detail {
namespace {

constexpr int planes = HiddenTerms::planes;

/// By design: the search has larger steps than the plan, so a limit that the plan just meets could
/// refuse it.
constexpr std::size_t least_search_bytes = 1 << 20;

/// For each union of two sets of infinities, and for each pair of sets: whether they make it.
constexpr auto union_table = [] {
  std::array<bool, std::size_t{planes} * planes * planes> table{};
  for (int left = 0; left < planes; ++left) {
    for (int right = 0; right < planes; ++right)
      table[((left | right) * planes + right) * planes + left] = true;
  }
  return table;
}();

bool sums_before_a_product(const Graph& graph) {
  bool has_summed = false;
  for (const Operation& operation : graph.operations) {
    if (has_summed && operation.a != no_tensor) return true;
    has_summed |= graph.labels_of(operation).size() > graph.labels[operation.c].size();
  }
  return false;
}

/// Bools, with the first label innermost.
TensorLayout dense_bools(const Labels& labels, const Extents& sizes) {
  TensorLayout layout{{DType::boolean, DType::boolean}, {}, true};
  for (std::int64_t stride = 1; const Label label : labels)
    layout.strides.push_back(std::exchange(stride, stride * sizes[label]));
  return layout;
}

Layout layout_of(const Labels& labels, const TensorLayout& layout, const Extents& sizes) {
  Dims shape;
  for (const Label label : labels) shape.push_back(sizes[label]);
  return {layout.descriptor.stored, shape, Dims(std::span(layout.strides))};
}

}  // namespace

std::shared_ptr<const HiddenTerms> HiddenTerms::of(const PlannedEinsum& plan,
                                                   const StridedNetwork& strided,
                                                   std::optional<std::size_t> memory_limit) {
  if (plan.semiring == Semiring::sum_product || plan.is_empty_sum ||
      !sums_before_a_product(graph_of(strided.network, plan.tree)))
    return nullptr;
  auto hidden = std::make_shared<HiddenTerms>(HiddenTerms{strided, memory_limit});
  const Network& network = strided.network;
  double elements = 0;
  bool narrows = false;
  for (std::size_t index = 0; index < network.inputs.size(); ++index) {
    const DType stored = strided.inputs[index].descriptor.stored;
    if (!is_inexact(stored)) continue;
    elements += network.size_of(network.inputs[index]);
    narrows |= size_of(stored) > size_of(plan.compute_dtype);
  }
  // An operand that is narrowed may only then become infinite.
  if (!narrows && elements < network.size_of(network.output)) {
    for (std::size_t index = 0; index < network.inputs.size(); ++index) {
      hidden->operands.push_back(
          reals_of(layout_of(network.inputs[index], strided.inputs[index], network.sizes)));
    }
  } else if (is_inexact(plan.results[0].dtype())) {
    hidden->result = reals_of(plan.results[0]);
  }
  return hidden;
}

const void* HiddenTerms::unions(bool is_last) {
  return &union_table[is_last ? (planes - 1) * planes * planes : 0];
}

Walk HiddenTerms::walk_of(const Labels& labels, const TensorLayout& layout) const {
  Walk walk;
  for (std::size_t axis = 0; axis < labels.size(); ++axis)
    walk.add({strided.network.sizes[labels[axis]], {layout.strides[axis]}});
  return walk;
}

PlannedEinsum HiddenTerms::plan_search(const PlannedEinsum& plan, const std::vector<int>& infinite,
                                       const Poll& poll) const {
  Network network{{}, strided.network.output, strided.network.sizes};
  const auto add_label = [&] {
    network.sizes.push_back(planes);
    return static_cast<Label>(network.sizes.size() - 1);
  };

  // The plan's own tree, without the finite operands. Each tensor has a label for its planes.
  struct Node {
    int tensor = no_tensor;
    Label planes = 0;
  };
  std::vector<Node> nodes(strided.inputs.size());
  for (const int operand : infinite) {
    nodes[operand] = {static_cast<int>(network.inputs.size()), add_label()};
    network.inputs.push_back(united(strided.network.inputs[operand], {nodes[operand].planes}));
  }
  const std::vector<Labels> labels = labels_along(strided.network, plan.tree);
  const auto input_count = static_cast<int>(2 * infinite.size() - 1);
  Tree tree;
  for (auto [small, large] : plan.tree) {
    if (network.size_of(labels[small]) > network.size_of(labels[large])) std::swap(small, large);
    const Node left = nodes[small];
    const Node right = nodes[large];
    if (left.tensor == no_tensor || right.tensor == no_tensor) {
      nodes.push_back(left.tensor == no_tensor ? right : left);
      continue;
    }
    tree.push_back({left.tensor, static_cast<int>(network.inputs.size())});
    tree.push_back({right.tensor, input_count + static_cast<int>(tree.size()) - 1});
    nodes.push_back({input_count + static_cast<int>(tree.size()) - 1, add_label()});
    // The table is symmetric in its pair, so they may be sorted.
    Labels& table = network.inputs.emplace_back(distinct({left.planes, right.planes}));
    if (std::ssize(network.inputs) < input_count) table.push_back(nodes.back().planes);
  }

  const TensorLayout output = dense_bools(network.output, network.sizes);
  PlannedEinsum search{
      {}, {layout_of(network.output, output, network.sizes)}, DType::boolean, plan.machine};
  std::vector<TensorLayout> inputs;
  for (const Labels& input : network.inputs) {
    inputs.push_back(dense_bools(input, network.sizes));
    search.operands.push_back(layout_of(input, inputs.back(), network.sizes));
  }
  std::optional<std::size_t> limit = memory_limit;
  if (limit) limit = std::max(*limit, least_search_bytes);
  plan_graph(graph_of(network, tree), {inputs, {&output, 1}, false, [](const Tensors&) {}}, limit,
             {plan.machine}, poll, search);
  return search;
}

}  // namespace einloom::detail
