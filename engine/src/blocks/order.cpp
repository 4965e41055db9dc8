#include "blocks/order.hpp"

#include <deque>
#include <queue>
#include <unordered_set>

#include "blocks/matching.hpp"
#include "blocks/prices.hpp"

namespace einloom::detail::blocks {
namespace {

using Members = std::uint64_t;

// By design: the blocks that a search may handle are this many, and more for a costly product.
constexpr double least_effort = 3e5;
constexpr double effort_for_each_input_block = 30;
constexpr double effort_for_each_cycle = 0.01;
constexpr double effort_of_a_pair = 20;

/// Dijkstra's search over sets of factors. Only a set that is cheaper than the whole product ever
/// has its blocks worked out.
class OrderSearch {
 public:
  OrderSearch(std::vector<Pattern> factors, const Labels& output, const Sections& sizes,
              const SearchRequest& request)
      : output_(output), sizes_(sizes), request_(request), holders_(sizes.size()) {
    for (Pattern& factor : factors) {
      const Members own = Members{1} << subsets_.size();
      all_ |= own;
      for (const Label label : factor.labels) holders_[label] |= own;
      effort_ -= effort_for_each_input_block * factor.size();
      subsets_.push_back({{0, own, -1, -1}, std::move(factor)});
    }
    for (int index = 0; index < std::ssize(subsets_); ++index) offer_pairs_with(index);
  }

  std::optional<Tree> run(const Poll& poll) {
    for (; !queue_.empty(); poll()) {
      const Candidate best = queue_.top();
      queue_.pop();
      if (settled_.contains(best.members)) continue;
      if (effort_ > least_effort + effort_for_each_cycle * best.cycles) break;
      if (!best.has_products) {
        queue_.push(with_products(best));
        continue;
      }
      if (best.members == all_) {
        Tree tree;
        add_to(tree, best);
        return tree;
      }
      settled_.insert(best.members);
      const Pattern& left = subsets_[best.left].pattern;
      const Pattern& right = subsets_[best.right].pattern;
      Labels kept = left.labels;
      for (const Label label : right.labels) {
        if (!has(kept, label)) kept.push_back(label);
      }
      std::erase_if(kept, [&](Label label) {
        return (holders_[label] & ~best.members) == 0 && !has(output_, label);
      });
      subsets_.push_back({best, Matching(left, right, kept).product()});
      effort_ += 3.0 * (left.size() + right.size()) + subsets_.back().pattern.size();
      offer_pairs_with(static_cast<int>(subsets_.size()) - 1);
    }
    return std::nullopt;
  }

 private:
  struct Candidate {
    double cycles;
    Members members;
    int left;
    int right;

    /// Until then its cycles are a lower bound, which rules out most.
    bool has_products = false;

    auto operator<=>(const Candidate&) const = default;
  };

  struct Subset {
    Candidate way;
    Pattern pattern;
    double pass_cycles = 0;  ///< For making it and reading it.
    Members neighbours = 0;
  };

  void offer_pairs_with(int index) {
    Subset& own = subsets_[index];
    for (const Label label : own.pattern.labels)
      own.neighbours |= holders_[label] & ~own.way.members;
    for (int block = 0; request_.objective == Objective::time && block < own.pattern.size();
         ++block) {
      const auto elements = static_cast<double>(own.pattern.elements(block, sizes_));
      own.pass_cycles += cell_cycles + elements * moved_element_cycles * (own.way.left < 0 ? 1 : 2);
    }
    for (int earlier = 0; earlier < index; ++earlier) {
      const Subset& other = subsets_[earlier];
      effort_ += 0.1;
      // An outer product is tried only where one side has nothing else to meet.
      const bool meet =
          (own.neighbours & other.way.members) != 0 || own.neighbours == 0 || other.neighbours == 0;
      const Members both = own.way.members | other.way.members;
      if ((own.way.members & other.way.members) != 0 || !meet || settled_.contains(both)) continue;
      ++effort_;
      queue_.push({own.way.cycles + other.way.cycles + own.pass_cycles + other.pass_cycles, both,
                   earlier, index});
    }
  }

  Candidate with_products(Candidate candidate) {
    const Pattern& left = subsets_[candidate.left].pattern;
    const Pattern& right = subsets_[candidate.right].pattern;
    effort_ += effort_of_a_pair + left.size() + right.size();
    candidate.cycles += work_of(left, right, sizes_).products * request_.product_cycles;
    candidate.has_products = true;
    return candidate;
  }

  int add_to(Tree& tree, const Candidate& way) const {
    if (way.left < 0) return std::countr_zero(way.members);
    const int left = add_to(tree, subsets_[way.left].way);
    const int right = add_to(tree, subsets_[way.right].way);
    tree.push_back({left, right});
    return std::popcount(all_) + static_cast<int>(tree.size()) - 1;
  }

  const Labels& output_;
  const Sections& sizes_;
  const SearchRequest& request_;
  std::vector<Members> holders_;  ///< By label.
  Members all_ = 0;
  double effort_ = 0;
  std::deque<Subset> subsets_;
  std::unordered_set<Members> settled_;
  std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> queue_;
};

}  // namespace

PairWork work_of(const Pattern& a, const Pattern& b, const Sections& sizes) {
  if (b.size() < a.size()) return work_of(b, a, sizes);
  Pattern shared(common(a.labels, b.labels));
  KeyBuilder key(shared.labels, {&a.labels, &b.labels});
  std::vector<PairWork> of_a;
  for (int block = 0; block < a.size(); ++block) {
    const int number = shared.keys.add(key.take(a.keys[block]));
    of_a.resize(shared.size());
    of_a[number].products += static_cast<double>(a.elements(block, sizes));
    ++of_a[number].pairs;
  }
  for (int number = 0; number < shared.size(); ++number)
    of_a[number].products /= std::max(1.0, static_cast<double>(shared.elements(number, sizes)));
  PairWork work;
  for (int block = 0; block < b.size(); ++block) {
    const int number = shared.keys.find(key.take(b.keys[block], 1));
    if (number < 0) continue;
    work.products += of_a[number].products * static_cast<double>(b.elements(block, sizes));
    work.pairs += of_a[number].pairs;
  }
  return work;
}

std::optional<Tree> cheapest_order(std::vector<Pattern> factors, const Labels& output,
                                   const Sections& sizes, const SearchRequest& request,
                                   const Poll& poll) {
  if (factors.size() < 3 || factors.size() > 8 * sizeof(Members)) return std::nullopt;
  return OrderSearch(std::move(factors), output, sizes, request).run(poll);
}

}  // namespace einloom::detail::blocks
