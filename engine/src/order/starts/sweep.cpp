#include "order/starts/sweep.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <queue>
#include <tuple>
#include <utility>

namespace einloom::detail {
namespace {

using Holders = std::vector<std::vector<int>>;

/// For each input, how many labels lie between it and the cut.
std::vector<int> distances(const Network& network, Holders holders,
                           const std::vector<char>& sides) {
  constexpr int unreached = std::numeric_limits<int>::max();
  std::vector<int> found(sides.size(), unreached);
  std::vector<int> reached;
  const auto reach = [&](std::vector<int>& tensors, int distance) {
    for (const int tensor : std::exchange(tensors, {})) {
      if (found[tensor] != unreached) continue;
      found[tensor] = distance;
      reached.push_back(tensor);
    }
  };
  for (std::vector<int>& tensors : holders) {
    if (std::ranges::any_of(tensors,
                            [&](int tensor) { return sides[tensor] != sides[tensors[0]]; }))
      reach(tensors, 0);
  }
  for (std::size_t next = 0; next < reached.size();) {
    const int tensor = reached[next++];
    for (const Label label : network.inputs[tensor]) reach(holders[label], found[tensor] + 1);
  }
  return found;
}

/// The farthest first, and of those the one that leaves the growing tensor smallest.
std::vector<int> sequence_of(char side, const Network& network, const Holders& holders,
                             const std::vector<char>& sides, const Poll& poll) {
  const std::vector<int> distance = distances(network, holders, sides);
  std::vector<bool> is_held(holders.size());
  std::vector<std::size_t> waiting(holders.size());
  std::ranges::transform(holders, waiting.begin(), &std::vector<int>::size);
  for (const Label label : network.output) ++waiting[label];

  // A tensor's shrinkage only rises, so its latest offer comes first.
  std::priority_queue<std::tuple<int, double, int, int>> offers;
  std::vector<bool> is_taken(sides.size());
  int clock = 0;
  const auto offer = [&](int tensor) {
    if (sides[tensor] != side || is_taken[tensor]) return;
    double shrinkage = 0;
    for (const Label label : network.inputs[tensor]) {
      const int sign = !is_held[label] ? -1 : waiting[label] == 1 ? 1 : 0;
      shrinkage +=
          sign * std::log2(static_cast<double>(std::max<std::int64_t>(network.sizes[label], 1)));
    }
    offers.emplace(distance[tensor], shrinkage, ++clock, tensor);
  };
  for (int tensor = 0; tensor < std::ssize(sides); ++tensor) offer(tensor);

  std::vector<int> sequence;
  while (!offers.empty()) {
    const int tensor = std::get<3>(offers.top());
    offers.pop();
    if (is_taken[tensor]) continue;
    poll();
    is_taken[sequence.emplace_back(tensor)] = true;
    for (const Label label : network.inputs[tensor]) {
      const bool changes = --waiting[label] == 1 || !is_held[label];
      is_held[label] = true;
      if (changes) std::ranges::for_each(holders[label], offer);
    }
  }
  return sequence;
}

}  // namespace

Tree sweep_order(const Network& network, const std::vector<char>& sides, const Poll& poll) {
  Holders holders(network.sizes.size());
  for (int tensor = 0; tensor < std::ssize(sides); ++tensor) {
    for (const Label label : network.inputs[tensor]) holders[label].push_back(tensor);
  }
  Tree tree;
  constexpr int nothing = -1;
  const auto product = [&](int left, int right) {
    if (left == nothing || right == nothing) return std::max(left, right);
    tree.push_back({left, right});
    return static_cast<int>(sides.size() + tree.size()) - 1;
  };
  int whole = nothing;
  for (const char side : {char{0}, char{1}}) {
    int grown = nothing;
    for (const int tensor : sequence_of(side, network, holders, sides, poll))
      grown = product(grown, tensor);
    whole = product(whole, grown);
  }
  return tree;
}

}  // namespace einloom::detail
