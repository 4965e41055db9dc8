#pragma once

// Judges today's planner by stored timings. Nothing is run, so it gives the same on any CPU.

#include "model/timings.hpp"

namespace einloom::bench {

/// What of a decision was timed.
enum class Match : std::uint8_t { all, scheme, nothing };

struct Charge {
  double regret;
  Match match;
};

/// A tile that was not timed is charged as the nearest of its scheme that was, and more for being
/// far from that, or slower by the model. A scheme that was not timed is charged as the slowest
/// that was. So the model's own word never counts in its favour.
Charge charge_for(const TimedStep& step, const detail::Decision& decision,
                  const detail::Machine& machine);

struct Replay {
  std::vector<detail::Decision> decisions;  ///< For each step.
  std::vector<Charge> charges;
  Regret regret{1, 1};

  bool is_within(const Regret& bound) const {
    return regret.mean <= bound.mean && regret.worst <= bound.worst;
  }
};

Replay replay(const StoredTimings& timings);

/// The totals, and the `count` steps with most regret.
std::string report_of(const Replay& replayed, const StoredTimings& timings, int count);

}  // namespace einloom::bench
