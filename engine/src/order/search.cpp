#include "order/search.hpp"

#include <chrono>
#include <cmath>

#include "core/text.hpp"
#include "order/annealing.hpp"
#include "order/elimination.hpp"
#include "order/exact.hpp"
#include "order/greedy.hpp"

namespace einloom::detail {
namespace {

/// Runs of annealing in each round. Fixed, so the order does not depend on the threads.
constexpr int chains = 4;

/// The most bits for all of a tree's sets of labels, or an elimination's.
constexpr double max_set_bits = 0x1p29;

/// A label that one operand has is summed ahead of any product, so no order depends on it.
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

double exact_cycles(const Network& network) {
  return 4 * std::pow(3.0, static_cast<double>(network.inputs.size()));
}

/// The network that is left once steps too cheap to matter have shrunk it.
class Core {
 public:
  Core(const Network& whole, double negligible_products)
      : first_steps_(shrinking_steps(whole, negligible_products)),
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
  }

  const Network& network() const { return network_; }

  Tree whole_tree(const Tree& rest) const {
    Tree tree = first_steps_;
    std::vector<int> tensors = tensors_;
    for (const auto [left, right] : rest) {
      tensors.push_back(input_count_ + static_cast<int>(tree.size()));
      tree.push_back({tensors[left], tensors[right]});
    }
    return tree;
  }

 private:
  Tree first_steps_;
  Network network_;
  int input_count_;
  std::vector<int> tensors_;
};

struct Found {
  Tree tree;
  Cost cost;
};

/// Rounds of annealing, each longer than the last, from fresh seeds and from the best so far.
class Rounds {
 public:
  Rounds(const Network& network, const SearchRequest& request, const SearchHost& host)
      : network_(network), request_(request), host_(host), best_(priced(greedy_order(network))) {}

  Tree run() {
    const auto operands = static_cast<double>(network_.inputs.size());
    const auto labels = static_cast<double>(network_.sizes.size());
    if (labels * std::max(2 * operands, labels) > max_set_bits) return best_.tree;
    for (double cycles = 4000 * operands; cycles > 0; cycles = next_round(cycles)) {
      const auto start = Clock::now();
      if (!run_round(cycles)) break;
      spent_ += chains * cycles;
      round_seconds_ = seconds_since(start);
      ++round_;
    }
    return best_.tree;
  }

 private:
  using Clock = std::chrono::steady_clock;

  static double seconds_since(Clock::time_point start) {
    return std::chrono::duration<double>(Clock::now() - start).count();
  }

  Found priced(Tree tree) const {
    const Cost cost = cost_of(network_, tree, request_.objective);
    return {std::move(tree), cost};
  }

  bool may_go_on() const {
    if (host_.may_go_on && !host_.may_go_on()) return false;
    return !request_.seconds || seconds_since(start_) < *request_.seconds;
  }

  /// The cycles for each chain of the next round, or 0 to stop.
  double next_round(double last) const {
    if (!may_go_on()) return 0;
    if (request_.seconds) {
      const double left = *request_.seconds - seconds_since(start_);
      // Several long runs find more than one of all the time would.
      const double seconds = std::min(0.9 * left, *request_.seconds / 4);
      return left < *request_.seconds / 20 ? 0 : last * std::min(3.0, seconds / round_seconds_);
    }
    const double run_cycles =
        cost_of(network_, best_.tree, Objective::time).sum / products_per_cycle;
    double budget = std::min(0.25 * run_cycles, 2e10);
    if (request_.search == Search::anneal) {
      budget = std::clamp(std::max(run_cycles, 3e6 * static_cast<double>(network_.inputs.size())),
                          0.0, 6e10);
    }
    const double next = std::min(3 * last, (budget - spent_) / chains);
    return next < last ? 0 : next;
  }

  /// False if there is nothing left to find.
  bool run_round(double cycles) {
    if (network_.inputs.size() <= max_exact_operands && exact_cycles(network_) <= chains * cycles) {
      offer(priced(exact_order(network_, request_.objective)));
      return false;
    }
    const double total = cost_of(network_, best_.tree, Objective::flops).sum;
    const Core core(network_, 0.01 * total / static_cast<double>(network_.inputs.size()));
    const LabelBits core_bits(core.network());
    const LabelBits bits(network_);
    std::array<Found, chains> found;
    const auto chain = [&](int index) {
      const std::uint64_t seed = round_ * chains + index + 1;
      // The last chain polishes the best order, with all its steps free to move.
      if (index + 1 == chains) {
        found[index] = priced(improved(network_, bits, best_.tree, cycles, 2 << round_ % 2, seed));
      } else {
        const Tree start = fresh_start(core.network(), core_bits, index, cycles, seed);
        const double coldness = index == 0 ? 1 : index == 1 ? 2 : 4;
        found[index] = priced(
            core.whole_tree(improved(core.network(), core_bits, start, cycles, coldness, seed)));
      }
    };
    if (host_.for_each && cycles > 1e5) {
      host_.for_each(chains, chain);
    } else {
      for (int index = 0; index < chains; ++index) chain(index);
    }
    for (Found& one : found) offer(std::move(one));
    return true;
  }

  void offer(Found found) {
    if (found.cost < best_.cost) best_ = std::move(found);
  }

  /// The best of some greedy or elimination orders, found in about a fifth of `cycles`.
  Tree fresh_start(const Network& network, const LabelBits& bits, int kind, double cycles,
                   std::uint64_t seed) const {
    Random random(seed);
    const auto operands = static_cast<double>(network.inputs.size());
    const int tries = static_cast<int>(std::clamp(cycles / (100'000 * operands), 1.0, 32.0));
    Found best;
    for (int attempt = 0; attempt < tries && (attempt == 0 || may_go_on()); ++attempt) {
      const double noise = seed <= chains ? 0 : random.fraction();
      Tree tree = kind == 0
                      ? greedy_order(network, {std::exp2(4 * random.fraction() - 2),
                                               0.3 * noise * noise, random.next()})
                      : elimination_order(network, bits, {kind == 2, 0.3 * noise, random.next()});
      const Cost cost = cost_of(network, tree, request_.objective);
      if (attempt == 0 || cost < best.cost) best = {std::move(tree), cost};
    }
    return best.tree;
  }

  Tree improved(const Network& network, const LabelBits& bits, const Tree& start, double cycles,
                double coldness, std::uint64_t seed) const {
    const double sweep_cycles = static_cast<double>(start.size()) * (90 + 12 * bits.words());
    const double sweeps = 1 + 0.7 * cycles / sweep_cycles;
    Annealer annealer(network, bits, request_.objective, start, seed);
    // A short run cannot undo what heat would do to its start.
    annealer.anneal(static_cast<std::int64_t>(sweeps), sweeps < 100 ? 8 : coldness,
                    [&] { return may_go_on(); });
    const int leaves = cycles < 1e7 ? 6 : cycles < 3e8 ? 8 : 10;
    const double steps = 0.1 * cycles / ((8 + bits.words()) * std::pow(3, leaves));
    for (int pass = 0; pass < 2; ++pass)
      annealer.reconfigure(leaves, static_cast<int>(std::min(steps / 2, 1e4)));
    return annealer.tree();
  }

  const Network& network_;
  const SearchRequest& request_;
  const SearchHost& host_;
  Clock::time_point start_ = Clock::now();
  Found best_;
  int round_ = 0;
  double spent_ = 0;
  double round_seconds_ = 0;
};

}  // namespace

Tree search_order(const Network& given, const SearchRequest& request, const SearchHost& host) {
  if (given.inputs.size() == 1) return {};
  if (given.inputs.size() == 2) return {{0, 1}};
  if (request.search == Search::greedy) return greedy_order(given);
  const Network network = without_private_labels(given);
  if (request.search == Search::optimal && network.inputs.size() > max_exact_operands) {
    fail(ErrorKind::limit, "an optimal order is searched for at most ", max_exact_operands,
         " operands, not ", network.inputs.size(), "; anneal instead");
  }
  if (request.search == Search::optimal || network.inputs.size() <= 8)
    return exact_order(network, request.objective);
  Tree tree = Rounds(network, request, host).run();
  if (host.may_go_on && !host.may_go_on()) fail(ErrorKind::cancelled, "the einsum was cancelled");
  return tree;
}

}  // namespace einloom::detail
