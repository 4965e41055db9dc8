// ./dev probe record

#include <cmath>
#include <cstdio>

#include "choose/tiling.hpp"
#include "core/files/whole_file.hpp"
#include "model/alternatives.hpp"
#include "model/calibration.hpp"
#include "model/probes.hpp"
#include "model/replay.hpp"
#include "plan/planner.hpp"
#include "run/threads/region.hpp"

namespace einloom::bench {
namespace {

using namespace detail;

// These keep a recording to a few minutes.
constexpr double max_case_cycles = 1.6e8;
constexpr int other_schemes = 5;
constexpr Turns turns{.threads = 0, .rounds = 10, .seconds = 0.0005, .enough_seconds = 0.008};

/// The prices were fitted to the random cases from seed 1 on.
constexpr int first_seed = 1'000'000;

/// What a later planner may lose against the one that records.
constexpr Regret allowance{1.01, 1.1};

/// Users' sizes are often powers of two or tiny, and random ones seldom are.
workload::Case random_case(int seed, const Machine& machine) {
  constexpr double tiny_bytes = 200;
  const double bytes = calibration_bytes(seed, machine);
  if (seed % 4 == 0) return in_powers_of_two(calibration_case(seed, 2 * bytes));
  return calibration_case(seed, seed % 20 == 1 ? tiny_bytes : bytes);
}

/// The chosen tile with the longest axis of one group halved, or doubled.
std::vector<Decision> neighbours(const SeenStep& step) {
  const auto& [number, nest, target, chosen] = step;
  const Nest oriented = chosen.scheme.swaps ? swapped(nest) : nest;
  const Scheme scheme(chosen.scheme, oriented, target);
  std::vector<Decision> found;
  for (const Group group : all_groups) {
    const Axis* longest = std::ranges::max_element(
        nest.axes, {}, [&](const Axis& axis) { return axis.group == group ? axis.extent : 0; });
    if (longest == nest.axes.end() || longest->group != group) continue;
    const auto index = static_cast<int>(longest - nest.axes.begin());
    const std::int64_t chunk = chosen.tiling.chunks[index];
    for (const std::int64_t other : {divide_up(chunk, 2), std::min(2 * chunk, longest->extent)}) {
      Tiling tiling = chosen.tiling;
      tiling.chunks[index] = other;
      CostModel(scheme, target).evaluate(tiling);
      if (tiling.fits && ragged_axes(nest, tiling.chunks) <= max_ragged_axes)
        found.push_back({chosen.scheme, tiling});
    }
  }
  return found;
}

std::optional<TimedStep> time_case(const workload::Case& item, const Machine& machine) {
  if (plan_einsum(item.equation, item.layouts(), item.options(), {machine})->cycles >
      max_case_cycles)
    return std::nullopt;
  Contest contest(item, machine);
  if (!contest.main_step()) return std::nullopt;
  const auto& [number, nest, target, chosen] = *contest.main_step();
  TimedStep step{item.name, nest, chosen.scheme.copies, target.is_parallel};
  const auto note = [&](const Decision& decision) {
    const TimedDecision timed{key_of(decision.scheme), decision.tiling.chunks,
                              decision.tiling.splits, 0};
    const bool is_new = std::ranges::none_of(step.decisions, [&](const TimedDecision& other) {
      return other.scheme == timed.scheme && std::ranges::equal(other.chunks, timed.chunks);
    });
    if (is_new) step.decisions.push_back(timed);
    return is_new;
  };
  note(chosen);
  for (const std::vector<Decision>& others :
       {contest.other_schemes(other_schemes), contest.other_tiles(),
        neighbours(*contest.main_step())}) {
    for (const Decision& other : others) {
      if (note(other)) contest.enter(other);
    }
  }
  const std::vector<double> seconds = contest.seconds(turns);
  for (std::size_t index = 0; index < seconds.size(); ++index)
    step.decisions[index].nanoseconds = std::ceil(1e9 * seconds[index]);
  return step;
}

}  // namespace

void record_timings(std::vector<workload::Case> cases, int random_cases, const Machine& machine,
                    const std::filesystem::path& file) {
  detail::require_writable(file);
  for (int seed = first_seed; seed < first_seed + random_cases; ++seed)
    cases.push_back(random_case(seed, machine));
  StoredTimings timings{machine, allowed_threads(), {}};
  for (const workload::Case& item : cases) {
    if (auto step = time_case(item, machine)) timings.steps.push_back(*std::move(step));
  }
  const Replay replayed = replay(timings);
  timings.bound = {std::ceil(1000 * allowance.mean * replayed.regret.mean) / 1000,
                   std::ceil(100 * allowance.worst * replayed.regret.worst) / 100};
  detail::write_whole(file, {text_of(timings)});
  std::printf("%sWrote %s\n", report_of(replayed, timings, 0).c_str(), file.string().c_str());
}

}  // namespace einloom::bench
