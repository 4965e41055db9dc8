#include "schedule/branches.hpp"

#include <map>
#include <utility>

namespace einloom::detail {
namespace {

// Fitted on Zen 5.
constexpr double max_branch_wakings = 3;  // A longer step is better shared by itself.
constexpr double least_saved_wakings = 0.5;
constexpr std::array branch_shares{0.7, 0.5, 0.3, 0.15};  // Of all small steps, for the longest.
constexpr double results_share = 2;                       // Of L2.
constexpr double max_saved_share = 0.55;                  // Only two threads are counted on.

}  // namespace

int Branches::Trial::root_of(int branch) {
  while (taken_in_by[branch] != branch)
    branch = taken_in_by[branch] = taken_in_by[taken_in_by[branch]];
  return branch;
}

bool Branches::is_small(const FusedGroup& group) const {
  return group.operations.size() == 1 && group.slices.empty() &&
         group.cycles < max_branch_wakings * setting_.machine.prices.waking;
}

Branches::Mark& Branches::mark_of(int tensor) {
  Mark& mark = marks_[tensor];
  return mark.trial == trials_ ? mark : mark = {trials_};
}

Branches::Trial Branches::attempt(std::span<const FusedGroup> waiting, double max_cycles,
                                  double max_bytes) {
  ++trials_;
  Trial trial{std::vector(waiting.size(), -1), std::vector<double>(waiting.size())};
  const auto bytes_of = [&](int tensor) {
    return graph_.size_of(graph_.labels[tensor]) * setting_.element_bytes;
  };
  const auto join = [&](int index) {
    const Operation& operation = waiting[index].operations[0];
    const int made = graph_.stored(operation.c);
    std::vector<int> touched;
    for (const int tensor : graph_.tensors_of(operation)) touched.push_back(graph_.stored(tensor));
    for (const int needed : graph_.needs_of(operation)) {
      if (mark_of(needed).is_unfinished) return false;
    }
    std::vector<int> joined;
    double bytes = trial.bytes + (mark_of(made).branch < 0 ? bytes_of(made) : 0);
    for (const int tensor : distinct(touched)) {
      const Mark& mark = mark_of(tensor);
      if (mark.branch < 0) continue;
      joined.push_back(trial.root_of(mark.branch));
      if (graph_.is_temporary(tensor) &&
          mark.touches + std::ranges::count(touched, tensor) == setting_.touches[tensor])
        bytes -= bytes_of(tensor);
    }
    double cycles = waiting[index].cycles;
    for (const int branch : joined = distinct(std::move(joined))) cycles += trial.cycles[branch];
    if (cycles > max_cycles || bytes > max_bytes) return false;

    for (const int branch : joined) trial.taken_in_by[branch] = index;
    for (const int tensor : touched) ++mark_of(tensor).touches;
    mark_of(made).branch = trial.taken_in_by[index] = index;
    trial.cycles[index] = cycles;
    trial.total += waiting[index].cycles;
    trial.longest = std::max(trial.longest, cycles);
    trial.bytes = bytes;
    return true;
  };
  for (int index = 0; index < std::ssize(waiting); ++index) {
    if (index % 1024 == 0) setting_.poll();
    if (is_small(waiting[index]) && join(index)) continue;
    for (const Operation& operation : waiting[index].operations)
      mark_of(graph_.stored(operation.c)).is_unfinished = true;
  }
  return trial;
}

Wave Branches::take(std::span<FusedGroup> waiting) {
  const Machine& machine = setting_.machine;
  const double all_small = attempt(waiting, endless, endless).total;
  if (all_small < machine.prices.waking && !setting_.fuses_all) return {};

  // Shorter branches balance better, but leave more steps to run after them.
  Trial best;
  double most_saved = setting_.fuses_all ? 0 : least_saved_wakings * machine.prices.waking;
  for (const double share : branch_shares) {
    Trial trial = attempt(waiting, share * all_small, results_share * machine.bytes(Level::l2));
    const double saved = std::min(trial.total - trial.longest, max_saved_share * trial.total) -
                         trial.bytes * machine.read_cycles(Level::l3);
    if (saved <= most_saved) continue;
    most_saved = saved;
    best = std::move(trial);
  }
  std::map<std::pair<double, int>, Subtree> longest_first;
  for (int index = 0; index < std::ssize(best.cycles); ++index) {
    if (best.taken_in_by[index] < 0) continue;
    const int root = best.root_of(index);
    longest_first[{-best.cycles[root], root}].operations.push_back(
        std::exchange(waiting[index], {}).operations[0]);
  }
  Wave wave{{}, true};
  for (auto& [key, subtree] : longest_first) wave.subtrees.push_back(std::move(subtree));
  return wave;
}

}  // namespace einloom::detail
