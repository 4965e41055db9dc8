#include "order/simplifying.hpp"

#include <map>

#include "order/starts/greedy.hpp"

namespace einloom::detail {

Network without_private_labels(Network network) {
  std::vector<int> holders(network.sizes.size());
  for (const Label label : network.output) ++holders[label];
  for (const Labels& input : network.inputs) {
    for (const Label label : input) ++holders[label];
  }
  for (Labels& input : network.inputs)
    std::erase_if(input, [&](Label label) { return holders[label] == 1; });
  return network;
}

Network with_parallel_labels_merged(const Network& network) {
  constexpr int output = -1;
  constexpr double largest_merged = 0x1p40;  // A product of tensors may have more than any integer.
  std::vector<std::vector<int>> holders(network.sizes.size());
  for (const Label label : network.output) holders[label].push_back(output);
  for (int tensor = 0; tensor < std::ssize(network.inputs); ++tensor) {
    for (const Label label : network.inputs[tensor]) holders[label].push_back(tensor);
  }
  Network merged{std::vector<Labels>(network.inputs.size()), {}, {}};
  std::map<std::vector<int>, Label> labels;
  for (Label label = 0; label < std::ssize(holders); ++label) {
    if (holders[label].empty()) continue;
    const std::int64_t size = network.sizes[label];
    const auto [found, is_new] = labels.try_emplace(holders[label]);
    if (!is_new && static_cast<double>(merged.sizes[found->second]) * static_cast<double>(size) <=
                       largest_merged) {
      merged.sizes[found->second] *= size;
      continue;
    }
    found->second = static_cast<Label>(merged.sizes.size());
    merged.sizes.push_back(size);
    for (const int tensor : holders[label])
      (tensor == output ? merged.output : merged.inputs[tensor]).push_back(found->second);
  }
  return merged;
}

Core::Core(const Network& whole, double negligible_products, const Poll& poll)
    : first_steps_(shrinking_steps(whole, negligible_products, poll)),
      network_{{}, whole.output, whole.sizes},
      input_count_(static_cast<int>(whole.inputs.size())) {
  if (first_steps_.size() + 3 > whole.inputs.size()) first_steps_.clear();
  std::vector<Labels> labels = labels_along(whole, first_steps_);
  std::vector<bool> used(labels.size());
  for (const auto [left, right] : first_steps_) used[left] = used[right] = true;
  for (int tensor = 0; tensor < std::ssize(labels); ++tensor) {
    if (used[tensor]) continue;
    tensors_.push_back(tensor);
    network_.inputs.push_back(std::move(labels[tensor]));
  }
  network_ = with_parallel_labels_merged(network_);
}

Tree Core::whole_tree(const Tree& rest) const {
  Tree tree = first_steps_;
  std::vector<int> tensors = tensors_;
  for (const auto [left, right] : rest) {
    tensors.push_back(input_count_ + static_cast<int>(tree.size()));
    tree.push_back({tensors[left], tensors[right]});
  }
  return tree;
}

}  // namespace einloom::detail
