#include "order/chain.hpp"

#include <cmath>

#include "order/annealing.hpp"
#include "order/starts/dissection.hpp"
#include "order/starts/elimination.hpp"
#include "order/starts/greedy.hpp"
#include "order/starts/sweep.hpp"

namespace einloom::detail {
namespace {

/// By design: the most bits for all of a tree's sets of labels, or an elimination's.
constexpr double max_set_bits = 0x1p29;

// What the search's own work costs, in cycles of the Zen 5 they were fitted on.
constexpr double reconfigured_split_cycles = 8;  // For each split of a subset around a costly step.
constexpr double rotation_cycles = 90;
constexpr double rotation_word_cycles = 12;
constexpr double least_sweeps = 6;  // Setting up, one that is warm, and those that are frozen.
constexpr double start_cycles = 100'000;  // For each operand: five times a greedy order's.

// Where the effort goes. Tuned on public networks, with `./dev probe orders`.
constexpr double negligible_share = 0.01;  // Of an average step.
constexpr double max_starts = 32;
constexpr double start_noise = 0.3;
constexpr double weight_octaves = 2;       // Either way, for a greedy start's weight on its inputs.
constexpr double max_half_share = 0.45;    // Of a dissection's smaller half, less up to
constexpr double half_share_spread = 0.8;  // this share of it.
constexpr double dissection_factor = 2;    // On `start_cycles`.
constexpr double annealing_share = 0.7;
constexpr double short_sweeps = 100;  // So short a run cannot undo what heat does to its start,
constexpr double short_coldness = 8;  // and begins this cold.
constexpr double reconfiguring_share = 0.1;
constexpr double max_reconfigured_steps = 1e4;
/// The tensors around a costly step that get their exact order.
constexpr int leaves_for(double cycles) { return cycles < 1e7 ? 6 : cycles < 3e8 ? 8 : 10; }

}  // namespace

bool has_room_for_bits(const Network& network) {
  const auto labels = static_cast<double>(network.sizes.size());
  return labels * std::max(2 * static_cast<double>(network.inputs.size()), labels) <= max_set_bits;
}

double sweep_cycles(const Network& network, const LabelBits& bits) {
  return static_cast<double>(network.inputs.size()) *
         (rotation_cycles + rotation_word_cycles * bits.words());
}

double negligible_products(const Network& network, const Tree& tree) {
  return negligible_share * cost_of(network, tree, Objective::flops).sum /
         static_cast<double>(network.inputs.size());
}

Tree one_start(const Network& network, const LabelBits& bits, Start kind, double noise,
               Random& random, const Poll& poll) {
  if (kind == Start::greedy) {
    const double weight = std::exp2(weight_octaves * (2 * random.fraction() - 1));
    return greedy_order(
        network,
        {weight, start_noise * noise * noise, random.next(), noise > 0 && random.fraction() < 0.5},
        poll);
  }
  if (kind == Start::dissection || kind == Start::sweep) {
    const DissectionRule rule{max_half_share * (1 - half_share_spread * noise),
                              noise > 0 ? 2 * random.fraction() : 0, random.next()};
    return kind == Start::sweep ? sweep_order(network, first_cut_of(network, rule, poll), poll)
                                : dissection_order(network, rule, poll);
  }
  return elimination_order(network, bits,
                           {kind == Start::least_fill, start_noise * noise, random.next()}, poll);
}

Tree Chain::fresh_start(Start kind, bool is_noisy) const {
  const Poll poll_in_time = deadline.poll(poll);
  Random random(seed);
  const double each = start_cycles * static_cast<double>(network.inputs.size()) *
                      (kind == Start::dissection ? dissection_factor : 1);
  const auto tries = static_cast<int>(std::clamp(cycles / each, 1.0, max_starts));
  Tree best;
  Cost least;
  try {
    for (int attempt = 0; attempt < tries; ++attempt) {
      Tree tree =
          one_start(network, bits, kind, is_noisy ? random.fraction() : 0, random, poll_in_time);
      const Cost cost = cost_of(network, tree, objective);
      if (attempt > 0 && cost >= least) continue;
      best = std::move(tree);
      least = cost;
    }
  } catch (const Deadline::Passed&) {
    return best;
  }
  return best;
}

Tree Chain::improved(const Tree& start, double coldness) const {
  const std::function<bool()> has_time = [&] { return deadline.has_time(); };
  // A sweep grows with operands times labels, so a long network waits for a round that can pay.
  if (!has_time() || least_sweeps * sweep_cycles(network, bits) > cycles) return start;
  const double sweeps = 1 + annealing_share * cycles / sweep_cycles(network, bits);
  Annealer annealer(network, bits, objective, start, seed, poll);
  annealer.anneal(static_cast<std::int64_t>(sweeps),
                  sweeps < short_sweeps ? short_coldness : coldness, has_time);
  const int leaves = leaves_for(cycles);
  const double steps = reconfiguring_share * cycles /
                       ((reconfigured_split_cycles + bits.words()) * std::pow(3, leaves));
  for (int pass = 0; pass < 2; ++pass)
    annealer.reconfigure(leaves, static_cast<int>(std::min(steps / 2, max_reconfigured_steps)),
                         has_time);
  return annealer.tree();
}

}  // namespace einloom::detail
