#include "model/alternatives.hpp"

#include "choose/candidates.hpp"
#include "choose/tiling.hpp"
#include "core/text.hpp"
#include "operands.hpp"
#include "plan/planner.hpp"
#include "timer.hpp"

namespace einloom::bench {
namespace {

using namespace detail;

/// A scheme predicted to be this much slower than the best is not worth the time to run.
constexpr double hopeless_factor = 5;

Plan plan_with(const workload::Case& item, const Machine& machine,
               const std::function<void(const Nest&, const Target&, Decision&)>& revise) {
  return Plan(
      plan_einsum(item.equation, item.layouts(), item.options(), {machine, {.revise = &revise}}));
}

/// For one piece, of the step that costs most over all its pieces.
double costliest_step_cycles(const PlannedEinsum& plan) {
  std::pair<double, double> most{0, 0};
  for (const PlannedWave& wave : plan.waves) {
    for (const PlannedSubtree& subtree : wave.subtrees) {
      for (const PlacedStep& placed : subtree.steps)
        most = std::max(most, {subtree.pieces() * placed.load().cycles, placed.load().cycles});
    }
  }
  return most.second;
}

}  // namespace

Contest::Contest(const workload::Case& item, const Machine& machine)
    : item_(item), machine_(machine) {
  enter(machine);
  const double cycles = costliest_step_cycles(planned_of(plans_[0]));
  int number = 0;
  plan_with(item, machine, [&](const Nest& nest, const Target& target, const Decision& decision) {
    if (!main_step_ && decision.tiling.cycles == cycles) {
      main_step_.emplace(SeenStep{number, nest, target, decision});
      main_step_->target.overrides = {};
    }
    ++number;
  });
  const std::vector<Layout> layouts = item.layouts();
  require_memory(layouts, plans_[0].output_layout(), plans_[0].workspace_bytes());
  operands_ = random_operands(bind_problem(item.equation, layouts, {}), layouts);
}

std::vector<Decision> Contest::other_schemes(int count) const {
  std::vector<Decision> others;
  if (!main_step_) return others;
  const auto& [number, nest, target, chosen] = *main_step_;
  const Nest exchanged = swapped(nest);
  const auto key = [](const SchemeChoice& scheme) {
    return std::tuple(scheme.swaps, scheme.lane_group, scheme.packed, scheme.straddles,
                      scheme.sweeps, scheme.copies, scheme.format, scheme.on_matrix_unit);
  };
  const Candidates candidates = candidates_for(nest, exchanged, target, endless);
  for (const auto& [choice, cycles] : candidates) {
    if (std::ssize(others) == count || cycles > hopeless_factor * candidates[0].cycles) break;
    if (key(choice) == key(chosen.scheme)) continue;
    others.push_back(
        decide_tiling(Scheme(choice, choice.swaps ? exchanged : nest, target), target));
  }
  return others;
}

std::vector<Decision> Contest::other_tiles() const {
  std::vector<Decision> others;
  if (!main_step_) return others;
  const auto& [number, nest, target, chosen] = *main_step_;
  const Nest oriented = chosen.scheme.swaps ? swapped(nest) : nest;
  const Scheme scheme(chosen.scheme, oriented, target);
  for (const auto& [first, second] : {std::pair(0.25, 0.1), {0.5, 0.35}, {3, 1}, {3, 3}, {30, 1}}) {
    Machine other = machine_;
    other.caches[0].bytes *= first;
    other.caches[1].bytes *= second;
    Tiling tiling = choose_tiling(scheme, {other});
    CostModel(scheme, target).evaluate(tiling);
    if (tiling.fits && !std::ranges::equal(tiling.chunks, chosen.tiling.chunks))
      others.push_back({chosen.scheme, tiling});
  }
  return others;
}

void Contest::enter(const Decision& decision) {
  int number = 0;
  plans_.push_back(plan_with(item_, machine_, [&](const Nest&, const Target&, Decision& made) {
    if (number++ == main_step_->number) made = decision;
  }));
}

void Contest::enter(const Machine& machine) {
  plans_.emplace_back(plan_einsum(item_.equation, item_.layouts(), item_.options(), {machine}));
}

double Contest::predicted_cycles() const {
  return planned_of(plans_[0]).cycles + machine_.prices.step;
}

std::vector<double> Contest::seconds(const Turns& turns) const {
  const int threads = turns.threads;
  const std::vector<View> views = views_of(operands_);
  Tensor result(plans_[0].output_layout());
  std::vector<double> least(plans_.size(), endless);
  std::vector<double> spent(plans_.size());
  // A first round warms up, and tells how many calls make a turn.
  for (int round = 0; round <= turns.rounds; ++round) {
    for (std::size_t index = 0; index < plans_.size(); ++index) {
      if (round > 2 && spent[index] > turns.enough_seconds) continue;
      const MutableView out(result.data(), plans_[index].output_layout());
      const int calls = 1 + static_cast<int>(turns.seconds / least[index]);
      const auto run = [&] {
        plans_[index].run(views, out, {.threads = threads});
        if (turns.reads_result) einsum("...->", {out}, {}, {.threads = threads});
      };
      // Another plan's threads have left the data in other cores' caches, which a short call feels.
      constexpr double long_call_seconds = 0.004;
      if (threads != 1 && least[index] < long_call_seconds) run();
      const double time = seconds_of([&] {
        for (int call = 0; call < calls; ++call) run();
      });
      spent[index] += time;
      least[index] = std::min(least[index], time / calls);
    }
  }
  return least;
}

std::string describe(const Decision& decision, const SeenStep& step) {
  const SchemeChoice& choice = decision.scheme;
  if (choice.copies) return "copy";
  const Scheme scheme(choice, step.nest, step.target);
  std::string packs;
  for (const Side side : all_sides) packs += choice.packed[side] ? std::string(1, "abc"[side]) : "";
  return concat(name_of(strategy_of(scheme)), choice.sweeps && !step.nest.has_a ? ", sweeping" : "",
                choice.swaps ? ", swapped" : "", choice.straddles ? ", straddling" : "",
                choice.on_matrix_unit ? ", on the matrix unit" : "",
                packs.empty() ? "" : ", packs ", packs);
}

}  // namespace einloom::bench
