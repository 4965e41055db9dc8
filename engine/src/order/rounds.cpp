#include "order/rounds.hpp"

#include <algorithm>

namespace einloom::detail {
namespace {

// Tuned on public networks, with `./dev probe orders`.
constexpr double first_round_cycles = 4000;  // For each operand and chain.
constexpr double automatic_share = 0.25;     // Of the run,
constexpr double max_automatic_cycles = 2e10;
constexpr double least_anneal_cycles = 3e6;  // and for each operand.
constexpr double max_anneal_cycles = 6e10;
constexpr double round_growth = 3;
constexpr double longest_round_share = 0.25;  // Of `seconds`: several runs find more than one.
constexpr double shortest_round_share = 0.05;
constexpr double last_round_share = 0.9;  // Of the time left.

}  // namespace

void Rounds::run(const std::function<std::optional<double>(double, int)>& round) const {
  double spent = 0;
  int number = 0;
  for (double cycles = first_round_cycles * operands_; cycles > 0 && deadline_.has_time();) {
    const double start = deadline_.spent();
    const std::optional<double> products = round(cycles, number++);
    if (!products) return;
    spent += chains * cycles;
    cycles = deadline_.seconds() ? next_by_clock(cycles, deadline_.spent() - start)
                                 : next_by_effort(cycles, spent, *products);
  }
}

void Rounds::for_each_chain(double cycles, const std::function<void(int)>& chain) const {
  if (host_.for_each && cycles > request_.waking_cycles) return host_.for_each(chains, chain);
  for (int index = 0; index < chains; ++index) chain(index);
}

double Rounds::next_by_clock(double last, double last_seconds) const {
  const double all = *deadline_.seconds();
  const double left = all - deadline_.spent();
  const double seconds = std::min(last_round_share * left, longest_round_share * all);
  return left < shortest_round_share * all ? 0
                                           : last * std::min(round_growth, seconds / last_seconds);
}

double Rounds::next_by_effort(double last, double spent, double products) const {
  const double run_cycles = products * request_.product_cycles;
  const double budget =
      request_.search == Search::anneal
          ? std::min(std::max(run_cycles, least_anneal_cycles * operands_), max_anneal_cycles)
          : std::min(automatic_share * run_cycles, max_automatic_cycles);
  const double next = std::min(round_growth * last, (budget - spent) / chains);
  return next < last ? 0 : next;
}

}  // namespace einloom::detail
