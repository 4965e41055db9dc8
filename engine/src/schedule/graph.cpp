#include "schedule/graph.hpp"

#include <algorithm>

#include "ir/maps/prices.hpp"

namespace einloom::detail {
namespace {

/// Below this many multiply-adds, an extra step costs more than it saves. Fitted on Zen 5.
constexpr double products_worth_a_step = 256;

constexpr double products_in_a_pass = 2.5;  // Fitted on Zen 5, of the passes of a map.

std::vector<Operation> running_order(const Graph& graph) {
  std::vector<double> needs(graph.labels.size());
  std::vector<const Operation*> makers(graph.labels.size());
  const auto need = [&](int tensor) { return tensor == no_tensor ? 0 : needs[tensor]; };
  for (const Operation& operation : graph.operations) {
    needs[operation.c] =
        std::max({need(operation.a), need(operation.b), graph.size_of(graph.labels[operation.c])});
    makers[operation.c] = &operation;
  }
  std::vector<Operation> order;
  for (std::vector<int> waiting{graph.first_result}; !waiting.empty();) {
    const int tensor = waiting.back();
    waiting.pop_back();
    if (tensor < graph.operand_count) continue;
    const auto [a, b, c, map, indexed] = order.emplace_back(*makers[tensor]);
    waiting.push_back(need(a) >= need(b) ? a : b);
    waiting.push_back(need(a) >= need(b) ? b : a);
  }
  std::ranges::reverse(order);
  return order;
}

}  // namespace

int Graph::add(int a, int b, Labels made) {
  operations.push_back({a, b, add_tensor(std::move(made))});
  return operations.back().c;
}

int Graph::add_tensor(Labels own) {
  labels.push_back(std::move(own));
  return static_cast<int>(labels.size()) - 1;
}

int Graph::add_alias(Alias alias) {
  aliases.resize(labels.size());
  return add_tensor(distinct(aliases.emplace_back(std::move(alias)).axes));
}

Labels Graph::fresh_labels(const Labels& like) {
  Labels fresh;
  for (const Label label : like) {
    fresh.push_back(static_cast<Label>(sizes.size()));
    sizes.push_back(std::int64_t{sizes[label]});
  }
  return fresh;
}

Operation Graph::add_map(std::shared_ptr<const Map> map, std::vector<int> inputs, int c) {
  const double products = products_in_a_pass * passes_of(*map);
  maps.push_back({std::move(map), std::move(inputs), products});
  return {no_tensor, no_tensor, c, static_cast<int>(maps.size()) - 1};
}

TensorList Graph::inputs_of(const Operation& operation) const {
  TensorList inputs;
  if (operation.a != no_tensor) inputs.push_back(operation.a);
  if (operation.is_contraction()) {
    inputs.push_back(operation.b);
  } else {
    for (const int input :
         operation.map >= 0 ? maps[operation.map].inputs : indexed[operation.indexed].inputs)
      inputs.push_back(input);
  }
  return inputs;
}

TensorList Graph::tensors_of(const Operation& operation) const {
  TensorList all = inputs_of(operation);
  all.push_back(operation.c);
  return all;
}

Labels Graph::labels_of(const Operation& operation) const {
  const TensorList inputs = inputs_of(operation);
  Labels all =
      inputs.empty() ? labels[operation.c] : united(labels[operation.c], labels[inputs[0]]);
  for (int index = 1; index < inputs.size(); ++index) all = united(all, labels[inputs[index]]);
  return all;
}

bool Graph::is_shifted_by(int tensor, Label label) const {
  const Alias& own = alias(tensor);
  for (std::size_t axis = 0; axis < own.subscripts.size(); ++axis) {
    if (own.is_tied(axis) && own.subscripts[axis].times(label) != 0) return true;
  }
  return false;
}

Labels Graph::tied_labels_of(const Operation& operation) const {
  Labels tied;
  for (const int tensor : tensors_of(operation)) {
    const Alias& own = alias(tensor);
    for (std::size_t axis = 0; axis < own.subscripts.size(); ++axis) {
      if (own.is_tied(axis)) tied.push_back(own.axes[axis]);
    }
  }
  return tied;
}

TensorList Graph::needs_of(const Operation& operation) const {
  TensorList needs = inputs_of(operation);
  if (is_diagonal(operation.c) || has_ties(operation.c) || alias(operation.c).statement >= 0)
    needs.push_back(operation.c);
  for (int& tensor : needs) tensor = stored(tensor);
  return needs;
}

std::vector<int> Graph::touches() const {
  std::vector<int> counts(labels.size());
  for (const Operation& operation : operations) {
    for (const int tensor : tensors_of(operation)) ++counts[stored(tensor)];
  }
  return counts;
}

double Graph::cycles(DType arithmetic, const Machine& machine) const {
  double total = 0;
  for (const Operation& operation : operations)
    total += cycles_of(operation, sizes, arithmetic, machine);
  return total;
}

double Graph::cycles_of(const Operation& operation, const Extents& extents, DType arithmetic,
                        const Machine& machine) const {
  const auto traffic = [&](int tensor) {
    return Machine::Traffic{elements_with(labels[tensor], extents)};
  };
  const double products =
      products_per_element(operation) * elements_with(labels_of(operation), extents);
  double cycles = machine.rough_cycles(arithmetic, products, {}, {}, traffic(operation.c));
  for (const int input : inputs_of(operation))
    cycles += machine.traffic_cycles(arithmetic, traffic(input), false);
  return cycles;
}

Graph graph_of(const Network& network, const Tree& tree) {
  const std::vector<Labels> labels = labels_along(network, tree);
  Graph graph{network.sizes, {}, {}, static_cast<int>(network.inputs.size())};
  graph.labels.reserve(labels.size() + 1);
  graph.labels.assign(network.inputs.begin(), network.inputs.end());

  std::vector<int> products;
  const auto tensor_of = [&](int node) {
    return node < graph.operand_count ? node : products[node - graph.operand_count];
  };
  const auto presummed = [&](int node, int partner, const Labels& product) {
    const auto is_private = [&](Label label) {
      return !holds(labels[partner], label) && !holds(product, label);
    };
    if (std::ranges::none_of(labels[node], is_private) ||
        network.size_of(united(labels[node], labels[partner])) < products_worth_a_step) {
      return tensor_of(node);
    }
    Labels kept = labels[node];
    std::erase_if(kept, is_private);
    return graph.add(no_tensor, tensor_of(node), std::move(kept));
  };
  for (const auto [left, right] : tree) {
    const Labels& product = labels[graph.operand_count + products.size()];
    const int a = presummed(left, right, product);
    const int b = presummed(right, left, product);
    products.push_back(graph.add(a, b, product));
  }

  int last = static_cast<int>(graph.labels.size()) - 1;
  if (tree.empty()) {
    Labels kept = labels[0];
    std::erase_if(kept, [&](Label label) { return !holds(network.output, label); });
    if (kept != labels[0]) last = graph.add(no_tensor, last, std::move(kept));
  }
  if (graph.operations.empty() || graph.labels[last] != network.output) {
    graph.add(no_tensor, last, network.output);
  }
  graph.first_result = graph.operations.back().c;
  if (tree.size() > 2) graph.operations = running_order(graph);
  return graph;
}

}  // namespace einloom::detail
