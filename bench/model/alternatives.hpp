#pragma once

// One case planned in several ways, and timed in turns.

#include <functional>
#include <optional>
#include <vector>

#include "choose/decision.hpp"
#include "einloom/einloom.hpp"
#include "workload/workload.hpp"

namespace einloom::bench {

/// A step as the planner saw it.
struct SeenStep {
  int number;  ///< Among the decisions of its plan.
  detail::Nest nest;
  detail::Target target;
  detail::Decision decision;
};

/// How entrants are timed. The least time of each counts.
struct Turns {
  int threads;  ///< With 0, all.
  int rounds;

  /// Long enough for the clock, and short enough that turns see the same noise.
  double seconds = 0.002;

  /// An entrant that has had three turns, and this long in all, gets no more.
  double enough_seconds = detail::endless;

  /// Whether to sum the result too, as whoever uses it must fetch it from where it was left.
  bool reads_result = false;
};

class Contest {
 public:
  /// Makes the operands. Both arguments must outlive the contest.
  Contest(const workload::Case& item, const detail::Machine& machine);

  /// What the planner does with its costliest step. Empty if the case has no step.
  const std::optional<SeenStep>& main_step() const { return main_step_; }

  /// That step's other schemes, each with its best tile: at most `count`, the likeliest first.
  std::vector<detail::Decision> other_schemes(int count) const;

  /// Its own scheme, with the tiles that other sizes of cache would get.
  std::vector<detail::Decision> other_tiles() const;

  /// The first entrant is the planner's own plan. These add one with the main step decided
  /// otherwise, or planned for another machine.
  void enter(const detail::Decision& decision);
  void enter(const detail::Machine& machine);

  /// For the first entrant on one core.
  double predicted_cycles() const;

  /// For each entrant.
  std::vector<double> seconds(const Turns& turns) const;

 private:
  const workload::Case& item_;
  const detail::Machine& machine_;
  std::optional<SeenStep> main_step_;
  std::vector<Plan> plans_;
  std::vector<Tensor> operands_;
};

/// Such as "packed, swapped, packs bc".
std::string describe(const detail::Decision& decision, const SeenStep& step);

}  // namespace einloom::bench
