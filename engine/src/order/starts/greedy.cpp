#include "order/starts/greedy.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <queue>
#include <tuple>
#include <utility>

#include "order/objective.hpp"
#include "order/random.hpp"

namespace einloom::detail {
namespace {

/// A label shared by thousands of tensors would offer millions of pairs, so by design:
constexpr std::size_t max_partners_per_label = 16;

/// By design: a tensor that no machine could hold stops growing, so that all of a tree's labels
/// stay within some tens of megabytes.
constexpr std::size_t max_tree_labels = std::size_t{1} << 24;

class Greedy {
 public:
  Greedy(const Network& network, const GreedyRule& rule, const Poll& poll)
      : network_(network),
        rule_(rule),
        poll_(poll),
        random_(rule.seed),
        holders_(network.sizes.size()),
        marks_(network.sizes.size(), -1),
        uses_(network.sizes.size()) {
    for (const std::int64_t size : network.sizes)
      log_sizes_.push_back(std::log(static_cast<double>(std::max<std::int64_t>(size, 1))));
    for (const Label label : network.output) ++uses_[label];
    for (const Labels& input : network.inputs) {
      for (const Label label : input) ++uses_[label];
    }
    for (Labels input : network.inputs) {
      std::erase_if(input, [&](Label label) { return uses_[label] == 1; });
      add(std::move(input));
    }
  }

  /// With `most_products`, takes only shrinking steps and leaves the rest undone.
  Tree run(std::optional<double> most_products) {
    if (!most_products) contract_alike();
    for (int tensor = 0; tensor < std::ssize(tensors_); ++tensor) {
      if (tensors_[tensor].live) offer_pairs(tensor, false);
    }
    while (!offers_.empty()) {
      const auto [score, age, left, right] = offers_.top();
      offers_.pop();
      if (!tensors_[left].live || !tensors_[right].live) continue;
      if (!most_products || shrinks(left, right, *most_products))
        offer_pairs(contract(left, right), rule_.offers_one_pair);
    }
    if (!most_products) contract_the_rest();
    return std::move(tree_);
  }

  /// Of the multiply-adds so far.
  double log_cost() const { return log_cost_; }

 private:
  struct Tensor {
    Labels labels;
    double size;
    double log_size;  ///< For sizes past `largest_size`, where they would all be alike.
    bool live = true;
    int offered_to = -1;
  };

  /// The score, what breaks a tie, and the pair.
  using Offer = std::tuple<double, int, int, int>;

  template <class T>
  using LeastFirst = std::priority_queue<T, std::vector<T>, std::greater<>>;

  int add(Labels labels) {
    const double size = std::min(network_.size_of(labels), largest_size);
    double log_size = 0;
    for (const Label label : labels) log_size += log_sizes_[label];
    tensors_.push_back({std::move(labels), size, log_size});
    return static_cast<int>(tensors_.size()) - 1;
  }

  /// Calls `visit(label, holders)` for each label that the product keeps.
  template <class Visit>
  void for_each_kept(int left, int right, const Visit& visit) const {
    const Labels& first = tensors_[left].labels;
    const Labels& second = tensors_[right].labels;
    auto x = first.begin();
    auto y = second.begin();
    while (x != first.end() || y != second.end()) {
      const bool in_first = y == second.end() || (x != first.end() && *x <= *y);
      const bool in_second = x == first.end() || (y != second.end() && *y <= *x);
      const Label label = in_first ? *x : *y;
      const int holders = (in_first ? 1 : 0) + (in_second ? 1 : 0);
      if (uses_[label] > holders) visit(label, holders);
      if (in_first) ++x;
      if (in_second) ++y;
    }
  }

  int contract(int left, int right) {
    double log_products = 0;
    for (const Label label : united(tensors_[left].labels, tensors_[right].labels))
      log_products += log_sizes_[label];
    log_cost_ = std::max(log_cost_, log_products) +
                std::log1p(std::exp(-std::abs(log_cost_ - log_products)));
    Labels product;
    for_each_kept(left, right, [&](Label label, int holders) {
      product.push_back(label);
      uses_[label] -= holders - 1;
    });
    for (const int tensor : {left, right}) {
      tensors_[tensor].live = false;
      tensors_[tensor].labels = {};
    }
    tree_.push_back({left, right});
    return add(std::move(product));
  }

  /// Multiplying tensors with the same labels never hurts.
  void contract_alike() {
    std::vector<int> sorted(tensors_.size());
    std::iota(sorted.begin(), sorted.end(), 0);
    std::ranges::stable_sort(sorted, {},
                             [&](int tensor) -> const Labels& { return tensors_[tensor].labels; });
    for (std::size_t index = 1; index < sorted.size(); ++index) {
      if (tensors_[sorted[index - 1]].labels == tensors_[sorted[index]].labels) {
        sorted[index] = contract(sorted[index - 1], sorted[index]);
      }
    }
  }

  bool shrinks(int left, int right, double most_products) const {
    return product_size(left, right) <= std::max(tensors_[left].size, tensors_[right].size) &&
           network_.size_of(united(tensors_[left].labels, tensors_[right].labels)) <= most_products;
  }

  double product_size(int left, int right) const {
    double size = 1;
    for_each_kept(left, right,
                  [&](Label label, int) { size *= static_cast<double>(network_.sizes[label]); });
    return std::min(size, largest_size);
  }

  /// The logarithm of the growth, with its sign. It walks only the labels of `other`, since the
  /// `marked` tensor may have thousands.
  double score(int other, int marked) {
    const Tensor& first = tensors_[other];
    const Tensor& second = tensors_[marked];
    double made = second.size;
    double log_made = second.log_size;
    for (const Label label : first.labels) {
      const auto size = static_cast<double>(std::max<std::int64_t>(network_.sizes[label], 1));
      if (marks_[label] != marked) {
        made *= size;
        log_made += log_sizes_[label];
      } else if (uses_[label] == 2) {
        made /= size;
        log_made -= log_sizes_[label];
      }
    }
    double growth = made - rule_.input_weight * (first.size + second.size);
    double size = std::log1p(std::abs(growth));
    if (std::max({made, first.size, second.size}) >= largest_size) {
      const double most = std::max({log_made, first.log_size, second.log_size});
      growth = std::exp(log_made - most) - rule_.input_weight * (std::exp(first.log_size - most) +
                                                                 std::exp(second.log_size - most));
      size = std::max(0.0, most + std::log(std::abs(growth)));
    }
    return std::copysign(size, growth) -
           (rule_.temperature == 0 ? 0 : rule_.temperature * random_.gumbel());
  }

  void offer_pairs(int tensor, bool best_only) {
    poll_();
    if (tensors_[tensor].labels.size() * network_.inputs.size() > max_tree_labels) return;
    for (const Label label : tensors_[tensor].labels) marks_[label] = tensor;
    std::optional<Offer> best;
    for (const Label label : tensors_[tensor].labels) {
      if (rule_.offers_one_pair && holds(network_.output, label)) continue;
      std::vector<int>& holders = holders_[label];
      std::size_t partners = 0;
      auto kept = holders.end();
      auto next = holders.end();
      while (next != holders.begin() && partners < max_partners_per_label) {
        const int other = *--next;
        if (!tensors_[other].live) continue;
        *--kept = other;
        ++partners;
        if (std::exchange(tensors_[other].offered_to, tensor) == tensor) continue;
        const Offer offer{score(other, tensor), rule_.offers_one_pair ? tensor : other, other,
                          tensor};
        if (best_only) {
          best = std::min(offer, best.value_or(offer));
        } else {
          offers_.push(offer);
        }
      }
      holders.erase(next, kept);
      holders.push_back(tensor);
    }
    if (best) offers_.push(*best);
  }

  void contract_the_rest() {
    LeastFirst<std::pair<double, int>> rest;
    for (int tensor = 0; tensor < std::ssize(tensors_); ++tensor) {
      if (tensors_[tensor].live) rest.emplace(tensors_[tensor].log_size, tensor);
    }
    while (rest.size() > 1) {
      const int left = rest.top().second;
      rest.pop();
      const int product = contract(left, rest.top().second);
      rest.pop();
      rest.emplace(tensors_[product].log_size, product);
    }
  }

  const Network& network_;
  GreedyRule rule_;
  const Poll& poll_;
  Random random_;
  std::vector<double> log_sizes_;
  std::vector<Tensor> tensors_;
  std::vector<std::vector<int>> holders_;
  std::vector<int> marks_;  ///< For each label, the last tensor with it that offered pairs.

  /// For each label, the live tensors that hold it, and the output.
  std::vector<int> uses_;
  LeastFirst<Offer> offers_;
  Tree tree_;
  double log_cost_ = 0;
};

}  // namespace

Tree greedy_order(const Network& network, const GreedyRule& rule, const Poll& poll) {
  return Greedy(network, rule, poll).run(std::nullopt);
}

Tree greedy_order(const Network& network, const Poll& poll) {
  Greedy all_pairs(network, {}, poll);
  Greedy one_pair(network, {.offers_one_pair = true}, poll);
  Tree first = all_pairs.run(std::nullopt);
  Tree second = one_pair.run(std::nullopt);
  return one_pair.log_cost() < all_pairs.log_cost() ? second : first;
}

Tree shrinking_steps(const Network& network, double most_products, const Poll& poll) {
  return Greedy(network, {}, poll).run(most_products);
}

}  // namespace einloom::detail
