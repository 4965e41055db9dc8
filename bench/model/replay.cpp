#include "model/replay.hpp"

#include <cmath>
#include <iomanip>
#include <numeric>
#include <sstream>

#include "model/fit.hpp"

namespace einloom::bench {
namespace {

using namespace detail;

/// On the time of a tile that was not timed, for each doubling or halving from one that was.
constexpr double doubt_factor = 1.03;

double doublings_between(const Tiling& tiling, const TimedDecision& timed) {
  const auto between = [](std::int64_t first, std::int64_t second) {
    return std::abs(std::log2(static_cast<double>(first) / static_cast<double>(second)));
  };
  return std::inner_product(tiling.chunks.begin(), tiling.chunks.end(), timed.chunks.begin(),
                            between(tiling.splits, timed.splits), std::plus(), between);
}

const TimedDecision& quickest_of(const TimedStep& step) {
  return *std::ranges::min_element(step.decisions, {}, &TimedDecision::nanoseconds);
}

std::string text_of(const std::string& scheme, const Chunks& chunks) {
  std::string text = scheme;
  for (int index = 0; index < chunks.size(); ++index)
    text.append(index == 0 ? ", " : "x").append(std::to_string(chunks[index]));
  return text;
}

}  // namespace

Charge charge_for(const TimedStep& step, const Decision& decision, const Machine& machine) {
  const double least = quickest_of(step).nanoseconds;
  const std::string scheme = key_of(decision.scheme);
  const auto distance = [&](const TimedDecision& timed) {
    return timed.scheme == scheme ? doublings_between(decision.tiling, timed) : endless;
  };
  const TimedDecision& nearest = *std::ranges::min_element(step.decisions, {}, distance);
  if (distance(nearest) == 0) return {nearest.nanoseconds / least, Match::all};
  if (distance(nearest) == endless) {
    return {std::ranges::max(step.decisions, {}, &TimedDecision::nanoseconds).nanoseconds / least,
            Match::nothing};
  }
  const double slowdown = predicted_cycles(step.nest, decision, machine) /
                          predicted_cycles(step.nest, {decision.scheme, {nearest.chunks}}, machine);
  return {nearest.nanoseconds / least * std::max(1.0, slowdown) *
              std::pow(doubt_factor, distance(nearest)),
          Match::scheme};
}

Replay replay(const StoredTimings& timings) {
  Replay replayed;
  double log_regret = 0;
  for (const TimedStep& step : timings.steps) {
    Target target{timings.machine};
    target.is_parallel = step.is_parallel;
    replayed.decisions.push_back(decide(step.nest, target, step.may_copy));
    replayed.charges.push_back(charge_for(step, replayed.decisions.back(), timings.machine));
    log_regret += std::log(replayed.charges.back().regret);
    replayed.regret.worst = std::max(replayed.regret.worst, replayed.charges.back().regret);
  }
  replayed.regret.mean = std::exp(log_regret / static_cast<double>(timings.steps.size()));
  return replayed;
}

std::string report_of(const Replay& replayed, const StoredTimings& timings, int count) {
  const auto matching = [&](Match match) {
    return std::ranges::count(replayed.charges, match, &Charge::match);
  };
  std::ostringstream text;
  text << std::fixed << std::setprecision(3) << timings.machine.name << " with "
       << timings.machine.kernels->name << ", " << timings.steps.size() << " steps: regret is "
       << replayed.regret.mean << " (bound " << timings.bound.mean << "), and at worst "
       << replayed.regret.worst << " (bound " << timings.bound.worst << ")\n"
       << "Tiles that were not timed: " << matching(Match::scheme)
       << ". Schemes that were not timed: " << matching(Match::nothing) << ".\n";
  std::vector<std::size_t> order(timings.steps.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::size_t index) { return replayed.charges[index].regret; });
  order.resize(std::min<std::size_t>(order.size(), count));
  for (const std::size_t index : order) {
    const auto& [scheme, tiling] = replayed.decisions[index];
    const auto [regret, match] = replayed.charges[index];
    const TimedDecision& best = quickest_of(timings.steps[index]);
    text << std::setw(8) << regret << "  " << timings.steps[index].name << ": "
         << text_of(key_of(scheme), tiling.chunks) << (match == Match::all ? "" : " (not timed)")
         << " -> " << text_of(best.scheme, best.chunks) << "\n";
  }
  return text.str();
}

}  // namespace einloom::bench
