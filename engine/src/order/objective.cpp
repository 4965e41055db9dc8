#include "order/objective.hpp"

namespace einloom::detail {

Cost cost_of(const Network& network, const Tree& tree, Objective objective) {
  const std::vector<Labels> labels = labels_along(network, tree);
  const auto size = [&](const Labels& of) { return std::min(network.size_of(of), largest_size); };
  Cost cost;
  std::size_t made = network.inputs.size();
  for (const auto [left, right] : tree) {
    const double elements = size(labels[made++]);
    cost.sum += step_cost(objective, size(united(labels[left], labels[right])), size(labels[left]),
                          size(labels[right]), elements);
    if (objective == Objective::size) cost.largest = std::max(cost.largest, elements);
  }
  return cost;
}

}  // namespace einloom::detail
