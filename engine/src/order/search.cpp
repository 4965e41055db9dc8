#include "order/search.hpp"

#include <cmath>

#include "core/text.hpp"
#include "order/chain.hpp"
#include "order/exact.hpp"
#include "order/rounds.hpp"
#include "order/simplifying.hpp"
#include "order/sliced.hpp"
#include "order/starts/greedy.hpp"

namespace einloom::detail {
namespace {

/// Fitted on Zen 5: for each split of a subset in the exact order.
constexpr double split_cycles = 4;

// Tuned on public networks, with `./dev probe orders`.
constexpr std::size_t always_exact_operands = 8;
constexpr double far_behind_power = 1.15;  // On the least cost of any kind of start.
constexpr double fallback_share = 0.1;     // Of `seconds`, in case an exact search does not end.
constexpr double unsliced_share = 0.2;     // Of `seconds`, under a limit on memory,
constexpr double second_try_share = 0.9;   // and of the rest, if that needs no slices.

/// By design: planning refuses a temporary that no count of pieces could divide.
constexpr double max_sliceable_elements = 0x1p110;

// By design: 2^64 multiply-adds take years, and each round gains less than the one before.
constexpr double hopeless_log2_cost = 64;
constexpr double hopeful_rounds = 3;
constexpr double beyond_annealing_cost = 0x1p200;

double exact_cycles(const Network& network) {
  return split_cycles * std::pow(3.0, static_cast<double>(network.inputs.size()));
}

struct Found {
  Tree tree;
  Cost cost;
};

/// Anneals fresh starts, and the best order so far.
class WholeSearch {
 public:
  WholeSearch(const Network& network, const SearchRequest& request, const SearchHost& host,
              const Deadline& deadline)
      : network_(network),
        request_(request),
        host_(host),
        deadline_(deadline),
        poll_in_time_(deadline.poll(host.poll)),
        rounds_(network, request, host, deadline),
        best_(priced(greedy_order(network, host.poll))) {}

  Tree run() {
    if (!has_room_for_bits(network_)) return best_.tree;
    if (may_give_up() && best_.cost.sum > beyond_annealing_cost) {
      // Only another kind of start could come down from there.
      Random random(0);
      for (const Start kind : {Start::least_size, Start::dissection, Start::sweep})
        offer(priced(one_start(network_, LabelBits(network_), kind, 0, random, host_.poll)));
      if (best_.cost.sum > beyond_annealing_cost) return best_.tree;
    }
    try {
      rounds_.run([&](double cycles, int number) -> std::optional<double> {
        const double before = best_.cost.sum;
        // It takes two rounds to try each kind of start.
        if (!run_round(cycles, number) || (number > 0 && is_hopeless(before))) return std::nullopt;
        return cost_of(network_, best_.tree, Objective::time).sum;
      });
    } catch (const Deadline::Passed&) {
      return best_.tree;
    }
    return best_.tree;
  }

 private:
  Found priced(Tree tree) const {
    host_.poll();
    const Cost cost = cost_of(network_, tree, request_.objective);
    return {std::move(tree), cost};
  }

  bool may_give_up() const { return request_.search == Search::automatic && !request_.seconds; }

  /// Whether the search is on no course to an order that could ever run.
  bool is_hopeless(double cost_before) const {
    const double left = std::log2(best_.cost.sum) - hopeless_log2_cost;
    return may_give_up() && left > 0 &&
           left > hopeful_rounds * std::log2(cost_before / best_.cost.sum);
  }

  /// For the fresh chains: each kind in turn, but none that has fallen far behind.
  std::array<Start, chains - 1> next_starts() {
    const double least = std::ranges::min(
        start_costs_, {}, [](double cost) { return cost > 0 ? cost : largest_size; });
    std::array<Start, chains - 1> starts{};
    for (Start& start : starts) {
      while (start_costs_[turn_ % start_count] > std::pow(least, far_behind_power)) ++turn_;
      start = static_cast<Start>(turn_++ % start_count);
    }
    return starts;
  }

  /// False if there is nothing left to find.
  bool run_round(double cycles, int round) {
    if (network_.inputs.size() <= max_exact_operands && exact_cycles(network_) <= chains * cycles) {
      offer(priced(exact_order(network_, request_.objective, poll_in_time_)));
      return false;
    }
    const Core core(network_, negligible_products(network_, best_.tree), poll_in_time_);
    const LabelBits core_bits(core.network());
    const LabelBits bits(network_);
    const std::array starts = next_starts();
    std::array<Found, chains> found;
    rounds_.for_each_chain(cycles, [&](int index) {
      const std::uint64_t seed = round * chains + index + 1;
      // The last chain polishes the best order, with all its steps free to move.
      if (index + 1 == chains) {
        const Chain chain{network_, bits, request_.objective, deadline_, host_.poll, cycles, seed};
        found[index] = priced(chain.improved(best_.tree, 2 << round % 2));
        return;
      }
      const Chain chain{core.network(), core_bits, request_.objective, deadline_, host_.poll,
                        cycles,         seed};
      if (const Tree start = chain.fresh_start(starts[index], round > 0); !start.empty())
        found[index] = priced(core.whole_tree(chain.improved(start, 1 << index)));
    });
    for (int index = 0; index < chains; ++index) {
      if (found[index].tree.empty()) continue;
      if (index + 1 < chains) {
        double& least = start_costs_[static_cast<int>(starts[index])];
        least = least == 0 ? found[index].cost.sum : std::min(least, found[index].cost.sum);
      }
      offer(std::move(found[index]));
    }
    return true;
  }

  void offer(Found found) {
    if (found.cost < best_.cost) best_ = std::move(found);
  }

  const Network& network_;
  const SearchRequest& request_;
  const SearchHost& host_;
  const Deadline& deadline_;
  Poll poll_in_time_;
  Rounds rounds_;
  Found best_;

  /// The least that each kind of start has come to, or 0.
  std::array<double, start_count> start_costs_{};
  int turn_ = 0;
};

Tree whole_order(const Network& network, const SearchRequest& request, const SearchHost& host,
                 const Deadline& deadline) {
  if (network.inputs.size() <= always_exact_operands)
    return exact_order(network, request.objective, host.poll);
  const Network merged = with_parallel_labels_merged(network);
  if (request.search != Search::optimal) return WholeSearch(merged, request, host, deadline).run();
  if (!request.seconds) return exact_order(merged, request.objective, host.poll);
  Tree in_time = WholeSearch(merged, request, host, deadline.share(fallback_share)).run();
  try {
    return exact_order(merged, request.objective, deadline.poll(host.poll));
  } catch (const Deadline::Passed&) {
    return in_time;
  }
}

}  // namespace

Tree search_order(const Network& given, const SearchRequest& request, const SearchHost& host) {
  if (given.inputs.size() == 1) return {};
  if (given.inputs.size() == 2) return {{0, 1}};
  if (request.search == Search::greedy) return greedy_order(given, host.poll);
  if (request.search == Search::optimal && given.inputs.size() > max_exact_operands) {
    fail(ErrorKind::limit, "an optimal order is searched for at most ", max_exact_operands,
         " operands, not ", given.inputs.size(), "; anneal instead");
  }
  const Deadline deadline(request.seconds);
  const Network network = without_private_labels(given);
  // With an empty label there is nothing to compute, and so nothing to slice.
  if (!request.room || std::ranges::count(network.sizes, 0) > 0)
    return whole_order(network, request, host, deadline);
  Tree whole = whole_order(network, request, host, deadline.share(unsliced_share));
  if (needs_slices(network, whole, *request.room)) {
    const bool is_worth_searching =
        has_room_for_bits(network) && !needs_slices(network, whole, max_sliceable_elements);
    return is_worth_searching ? sliced_order(network, whole, request, host, deadline.share(1))
                              : whole;
  }
  if (!request.seconds) return whole;
  Tree other = whole_order(network, request, host, deadline.share(second_try_share));
  const bool gains =
      cost_of(network, other, request.objective) < cost_of(network, whole, request.objective);
  return gains && !needs_slices(network, other, *request.room) ? other : whole;
}

}  // namespace einloom::detail
