#include "order/starts/elimination.hpp"

#include <cmath>
#include <limits>
#include <numeric>
#include <queue>

#include "order/random.hpp"

namespace einloom::detail {
namespace {

/// By design: a tensor's size only breaks ties between equal fills.
constexpr double tie_weight = 0.01;

/// By design: counting the fill is slow for a tensor of over 2^128, so such labels just go last.
constexpr double max_log_size_to_fill = 89;
constexpr double hopeless_factor = 1e6;

using Scored = std::pair<double, int>;
using LeastFirst = std::priority_queue<Scored, std::vector<Scored>, std::greater<>>;

template <class Visit>
void for_each_bit(const Word* set, int words, const Visit& visit) {
  for (int index = 0; index < words; ++index) {
    for (Word word = set[index]; word != 0; word &= word - 1)
      visit(64 * index + std::countr_zero(word));
  }
}

bool has_bit(const Word* set, int bit) { return (set[bit / 64] >> bit % 64 & 1) != 0; }

/// The summed labels' bits, in the order to sum them.
std::vector<int> summing_order(const Network& network, const LabelBits& bits,
                               const EliminationRule& rule, const Poll& poll) {
  const int words = bits.words();
  // Labels are neighbours if a tensor has both; each is its own.
  LabelSets neighbours(64 * static_cast<std::size_t>(words), words);
  for (const Labels& input : network.inputs) {
    for (const Label label : input) bits.insert(input, neighbours[bits.bit_of(label)]);
  }
  constexpr double done = std::numeric_limits<double>::infinity();
  std::vector<double> scores(64 * static_cast<std::size_t>(words), done);
  LeastFirst queue;  // An entry is stale once its label has another score.
  Random random(rule.seed);
  const auto score = [&](int bit) {
    poll();
    const Word* own = neighbours[bit];
    double value = std::log(bits.size_of([&](int word) { return own[word]; }));
    if (rule.least_fill && value > max_log_size_to_fill) {
      value *= hopeless_factor;
    } else if (rule.least_fill) {
      int fill = 0;
      for_each_bit(own, words, [&](int other) {
        for (int word = 0; word < words; ++word) {
          if (own[word] != 0) fill += count_bits(own[word] & ~neighbours[other][word]);
        }
      });
      value = fill + tie_weight * value;
    }
    scores[bit] = value * (1 + rule.noise * random.fraction());
    queue.emplace(scores[bit], bit);
  };
  for (int bit = 0; bit < std::ssize(scores); ++bit) {
    if (has_bit(neighbours[bit], bit)) score(bit);
  }
  for (const Label label : network.output) scores[bits.bit_of(label)] = done;

  std::vector<int> order;
  while (!queue.empty()) {
    const double least = queue.top().first;
    const int bit = queue.top().second;
    queue.pop();
    if (least != scores[bit]) continue;
    // Past the largest size, all labels score alike.
    if (bits.size_of([&](int word) { return neighbours[bit][word]; }) >= largest_size) break;
    scores[bit] = done;
    order.push_back(bit);
    const Word mask = ~(Word{1} << bit % 64);
    neighbours[bit][bit / 64] &= mask;
    for_each_bit(neighbours[bit], words, [&](int other) {
      for (int word = 0; word < words; ++word) neighbours[other][word] |= neighbours[bit][word];
      neighbours[other][bit / 64] &= mask;
    });
    for_each_bit(neighbours[bit], words, [&](int other) {
      if (scores[other] != done) score(other);
    });
  }
  return order;
}

}  // namespace

Tree elimination_order(const Network& network, const LabelBits& bits, const EliminationRule& rule,
                       const Poll& poll) {
  const int count = static_cast<int>(network.inputs.size());
  LabelSets labels(2 * static_cast<std::size_t>(count), bits.words());
  std::vector<std::vector<int>> holders(64 * static_cast<std::size_t>(bits.words()));
  for (int tensor = 0; tensor < count; ++tensor) {
    bits.insert(network.inputs[tensor], labels[tensor]);
    for (const Label label : network.inputs[tensor]) holders[bits.bit_of(label)].push_back(tensor);
  }
  // Union-find: each tensor leads to the product that now holds it.
  std::vector<int> parents(2 * static_cast<std::size_t>(count));
  std::iota(parents.begin(), parents.end(), 0);
  const std::vector<int> inputs(parents.begin(), parents.begin() + count);
  Tree tree;
  // Multiplies what holds these inputs, the smallest two first, and returns the product.
  const auto multiply = [&](std::vector<int> tensors) {
    for (int& tensor : tensors) {
      while (parents[tensor] != tensor) tensor = parents[tensor] = parents[parents[tensor]];
    }
    LeastFirst bucket;
    const auto add = [&](int tensor) {
      bucket.emplace(bits.size_of([&](int word) { return labels[tensor][word]; }), tensor);
    };
    std::ranges::for_each(distinct(std::move(tensors)), add);
    while (bucket.size() > 1) {
      const int left = bucket.top().second;
      bucket.pop();
      const int right = bucket.top().second;
      bucket.pop();
      const int made = count + static_cast<int>(tree.size());
      tree.push_back({left, right});
      parents[left] = parents[right] = made;
      for (int word = 0; word < bits.words(); ++word)
        labels[made][word] = labels[left][word] | labels[right][word];
      add(made);
    }
    return bucket.top().second;
  };
  for (const int bit : summing_order(network, bits, rule, poll)) {
    poll();
    labels[multiply(std::move(holders[bit]))][bit / 64] &= ~(Word{1} << bit % 64);
  }
  multiply(inputs);
  return tree;
}

}  // namespace einloom::detail
