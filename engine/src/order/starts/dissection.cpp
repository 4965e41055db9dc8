#include "order/starts/dissection.hpp"

#include <cmath>
#include <map>
#include <numeric>

#include "order/starts/bisection.hpp"

namespace einloom::detail {
namespace {

constexpr std::size_t least_cut_tensors = 5;  // By design: annealing soon orders fewer.

class Dissection {
 public:
  Dissection(const Network& network, const DissectionRule& rule, const Poll& poll)
      : network_(network),
        rule_(rule),
        poll_(poll),
        random_(rule.seed),
        holders_(network.sizes.size()) {
    for (const Label label : network.output) ++holders_[label];
    for (const Labels& input : network.inputs) {
      for (const Label label : input) ++holders_[label];
    }
  }

  std::vector<char> cut(const std::vector<int>& tensors) {
    return bisection(hypergraph_of(tensors), rule_.least_share, random_, poll_);
  }

  /// Returns the tensor that they make.
  int contract(const std::vector<int>& tensors) {
    if (tensors.size() == 1) return tensors[0];
    std::array<std::vector<int>, 2> halves;
    if (tensors.size() >= least_cut_tensors) {
      const std::vector<char> sides = cut(tensors);
      for (std::size_t index = 0; index < tensors.size(); ++index)
        halves[sides[index]].push_back(tensors[index]);
    }
    // A cut may also fail, and one that peels off little would make the recursion deep.
    if (const std::size_t fewer = std::min(halves[0].size(), halves[1].size());
        static_cast<double>(fewer) < rule_.least_share / 4 * static_cast<double>(tensors.size())) {
      const auto middle = tensors.begin() + std::ssize(tensors) / 2;
      halves = {{{tensors.begin(), middle}, {middle, tensors.end()}}};
    }
    const int left = contract(halves[0]);
    const int right = contract(halves[1]);
    tree.push_back({left, right});
    return static_cast<int>(network_.inputs.size() + tree.size()) - 1;
  }

  Tree tree;

 private:
  Hypergraph hypergraph_of(const std::vector<int>& tensors) const {
    std::map<Label, std::vector<int>> pins;
    for (int index = 0; index < std::ssize(tensors); ++index) {
      for (const Label label : network_.inputs[tensors[index]]) pins[label].push_back(index);
    }
    Hypergraph graph{std::vector<double>(tensors.size()), {}};
    double boundary = 0;
    for (auto& [label, holders] : pins) {
      const double weight =
          std::log2(static_cast<double>(std::max<std::int64_t>(network_.sizes[label], 2)));
      if (std::ssize(holders) < holders_[label]) {
        boundary += weight;
        for (const int pin : holders)
          graph.weights[pin] += weight / static_cast<double>(holders.size());
      }
      if (holders.size() > 1) graph.nets.push_back({weight, std::move(holders)});
    }
    const double scale =
        rule_.boundary_weight * static_cast<double>(tensors.size()) / std::max(boundary, 1.0);
    for (double& weight : graph.weights) weight = 1 + scale * weight;
    return graph;
  }

  const Network& network_;
  DissectionRule rule_;
  const Poll& poll_;
  Random random_;
  std::vector<int> holders_;
};

std::vector<int> all_inputs(const Network& network) {
  std::vector<int> all(network.inputs.size());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

}  // namespace

Tree dissection_order(const Network& network, const DissectionRule& rule, const Poll& poll) {
  Dissection dissection(network, rule, poll);
  dissection.contract(all_inputs(network));
  return std::move(dissection.tree);
}

std::vector<char> first_cut_of(const Network& network, const DissectionRule& rule,
                               const Poll& poll) {
  return Dissection(network, rule, poll).cut(all_inputs(network));
}

}  // namespace einloom::detail
