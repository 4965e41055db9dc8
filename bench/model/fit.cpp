#include "model/fit.hpp"

#include <cmath>

#include "choose/buffers.hpp"

namespace einloom::bench {
namespace {

using namespace detail;

/// Choices rest on differences between the decisions of one step, so the error that they all share
/// counts for less.
constexpr double shared_error_weight = 0.3;

/// Moving a price by a factor of e from its default must remove this share of the loss.
constexpr double default_weight = 0.01;

/// Quadratic for small errors and linear for large, so that what the model lacks does not rule.
double penalty(double log_error) { return std::hypot(0.1, log_error) - 0.1; }

std::vector<double> log_errors(const Timings& step, const Machine& machine) {
  std::vector<double> errors(step.cycles.size());
  for (std::size_t index = 0; index < errors.size(); ++index) {
    errors[index] =
        std::log(predicted_cycles(step.nest, step.decisions[index], machine) / step.cycles[index]);
  }
  return errors;
}

/// What no CPU contradicts, and what the planner's lower bounds rest on. The register-only loop
/// reaches the peak with 12 sums, which bounds the latency. A busy sibling thread makes loads seem
/// exposed, and the model would then shun the deep tiles that large products need.
bool is_possible(const Prices& p) {
  return p.load <= p.unaligned_load && p.store <= p.unaligned_store &&
         p.latency <= std::max(12 * p.multiply_add, Prices{}.latency) && p.l2_byte <= p.l3_byte &&
         p.l3_byte <= p.main_byte && p.exposed_share <= Prices{}.exposed_share &&
         p.prefetched_share <= 1 &&
         std::min({p.crowding_factor, p.write_factor, p.unfetched_factor, p.lost_stream_factor}) >=
             1;
}

double loss(const std::vector<Timings>& steps, const Machine& machine) {
  double total = 0;
  for (const Timings& step : steps) {
    const std::vector<double> errors = log_errors(step, machine);
    // It matters little how slow a slow decision is.
    const auto weight = [&, least = std::ranges::min(step.cycles)](std::size_t index) {
      return least / step.cycles[index];
    };
    double weights = 0;
    double shared = 0;
    for (std::size_t index = 0; index < errors.size(); ++index) {
      weights += weight(index);
      shared += weight(index) * errors[index];
    }
    shared /= weights;
    total += shared_error_weight * penalty(shared);
    for (std::size_t index = 0; index < errors.size(); ++index)
      total += weight(index) / weights * penalty(errors[index] - shared);
  }
  double distance = 0;
  for (const auto& [name, member, is_fitted] : named_prices)
    distance += is_fitted ? std::pow(std::log(machine.prices.*member / Prices{}.*member), 2) : 0;
  return total * (1 + default_weight * distance);
}

}  // namespace

double predicted_cycles(const Nest& nest, const Decision& decision, const Machine& machine) {
  const Target target{machine};
  const Nest oriented = decision.scheme.swaps ? swapped(nest) : nest;
  Scheme scheme(decision.scheme, oriented, target);
  Tiling tiling = decision.tiling;
  price_moves(scheme, scheme.copies ? whole_extents(nest) : tiling.chunks, machine);
  CostModel(scheme, target).evaluate(tiling);
  return machine.prices.step + tiling.cycles;
}

Accuracy accuracy_of(const std::vector<Timings>& steps, const Machine& machine) {
  Accuracy sums{0, 0};
  for (const Timings& step : steps) {
    const std::vector<double> errors = log_errors(step, machine);
    const auto predicted = [&](std::size_t index) {
      return errors[index] + std::log(step.cycles[index]);
    };
    std::size_t best = 0;
    for (std::size_t index = 1; index < errors.size(); ++index)
      best = predicted(index) < predicted(best) ? index : best;
    sums.error += std::abs(errors[best]);
    sums.regret += std::log(step.cycles[best] / std::ranges::min(step.cycles));
  }
  const auto count = static_cast<double>(steps.size());
  return {std::exp(sums.error / count), std::exp(sums.regret / count)};
}

// From the defaults, one price at a time, by ever smaller factors.
Prices fitted_prices(const std::vector<Timings>& steps, Machine machine) {
  for (const auto& [name, member, is_fitted] : named_prices) {
    if (is_fitted) machine.prices.*member = Prices{}.*member;
  }
  machine.prices.unaligned_load = std::max(machine.prices.unaligned_load, machine.prices.load);
  double least = loss(steps, machine);
  for (const double factor : {1.3, 1.3, 1.3, 1.3, 1.3, 1.15, 1.15, 1.15, 1.07, 1.07, 1.03}) {
    for (const auto& [name, member, is_fitted] : named_prices) {
      if (!is_fitted) continue;
      for (const double change : {factor, 1 / factor}) {
        Machine trial = machine;
        trial.prices.*member *= change;
        const double found = is_possible(trial.prices) ? loss(steps, trial) : endless;
        if (found >= least) continue;
        least = found;
        machine = trial;
        break;
      }
    }
  }
  return machine.prices;
}

}  // namespace einloom::bench
