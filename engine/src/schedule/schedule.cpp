#include "schedule/schedule.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>
#include <utility>

#include "schedule/branches.hpp"
#include "schedule/budget.hpp"
#include "schedule/fusion.hpp"
#include "schedule/staging.hpp"

namespace einloom::detail {
namespace {

/// By design: past the start, branches are sought among so many groups, which keeps that linear.
constexpr std::size_t branch_window = 128;

constexpr double clear_gain = 0.97;  // By design: of the cycles of a plainer way to run a group.

// By design.
constexpr double trading_share = 0.01;      // Of the time to run, for choosing better slices,
constexpr double max_trading_cycles = 1e9;  // up to this.
constexpr double max_piece_wakings = 2;     // Fitted on Zen 5: longer steps are shared, not pieces.

/// By design: the work that smaller pieces may add so that two threads have room for one each.
constexpr double max_concurrent_slowdown = 1.6;

constexpr std::size_t max_bounded_operations = 4096;  // By design, in one group.

/// By design: the cycles that a graph must take for each operation, to repay planning it three
/// ways.
constexpr double cycles_worth_judging = 3e5;

/// Moves operations that no sliced label reaches out of the subtree, while what they leave for it
/// fits in `elements`.
Schedule hoist_invariants(Subtree& subtree, const Graph& graph, double elements) {
  std::vector<bool> varies(graph.labels.size());
  for (const Operation& operation : subtree.operations) {
    const auto differs = [&](int tensor) {
      const auto cuts = [&](const Slice& x) { return meet(x.labels, graph.labels[tensor]); };
      return varies[graph.stored(tensor)] || std::ranges::any_of(subtree.slices, cuts);
    };
    varies[graph.stored(operation.c)] = std::ranges::any_of(graph.tensors_of(operation), differs);
  }

  // All writers of a tensor come before its readers, so it is settled before they are met.
  std::vector<bool> hoisted(varies.size());
  for (const Operation& operation : std::views::reverse(subtree.operations)) {
    const int made = graph.stored(operation.c);
    if (const double size = graph.size_of(graph.labels[made]);
        !hoisted[made] && !varies[made] && size <= elements) {
      elements -= size;
      hoisted[made] = true;
    }
    for (const int input : graph.inputs_of(operation)) {
      if (hoisted[made]) hoisted[graph.stored(input)] = true;
    }
  }
  const auto is_hoisted = [&](const Operation& x) -> bool { return hoisted[graph.stored(x.c)]; };
  Schedule schedule;
  for (const Operation& operation : subtree.operations) {
    if (is_hoisted(operation)) schedule.push_back({{{{operation}}}});
  }
  std::erase_if(subtree.operations, is_hoisted);
  return schedule;
}

bool has_room_to_sum(const Graph& graph, const Setting& setting, double bytes) {
  double elements = 0;
  for (int result = 0; result < graph.result_count; ++result)
    elements = std::max(elements, graph.size_of(graph.labels[graph.first_result + result]));
  return setting.result_accumulates || elements * setting.element_bytes <= Room{bytes}.for_a_sum();
}

/// What temporaries of over `bytes` connect.
std::vector<FusedGroup> bounded_groups(const Graph& graph, const Setting& setting, double bytes) {
  const std::function<bool(int)> is_large = [&](int tensor) {
    return graph.is_temporary(tensor) &&
           graph.size_of(graph.labels[tensor]) * setting.element_bytes > bytes;
  };
  Grouper grouper(graph, setting);
  for (const Operation& operation : graph.operations) {
    setting.poll();
    const std::vector<int> members =
        grouper.with_between(grouper.neighbours(operation, is_large), operation);
    std::vector<Operation> all = grouper.joined(members, operation);
    if (all.empty() || all.size() > max_bounded_operations) {
      grouper.add({{{operation}}}, {});
    } else {
      grouper.add({{std::move(all)}}, members);
    }
  }
  return std::move(grouper).finish();
}

/// For each group, the bytes of the whole temporaries that are live while it runs.
std::vector<double> whole_bytes(std::span<const FusedGroup> groups, const Graph& graph,
                                const Setting& setting) {
  std::vector<std::pair<int, int>> lives(graph.labels.size(), {-1, -1});
  for (int index = 0; index < std::ssize(groups); ++index) {
    for (const Operation& operation : groups[index].operations) {
      for (const int tensor : graph.tensors_of(operation)) {
        if (!graph.is_temporary(graph.stored(tensor))) continue;
        auto& [first, last] = lives[graph.stored(tensor)];
        first = first < 0 ? index : first;
        last = index;
      }
    }
  }
  std::vector<double> changes(groups.size() + 1);
  for (std::size_t tensor = 0; tensor < lives.size(); ++tensor) {
    const auto [first, last] = lives[tensor];
    const double bytes =
        first < last ? graph.size_of(graph.labels[tensor]) * setting.element_bytes : 0;
    changes[std::max(first, 0)] += bytes;
    changes[last + 1] -= bytes;
  }
  std::partial_sum(changes.begin(), changes.end(), changes.begin());
  return changes;
}

/// Slices one group to fit in so many bytes, and says whether threads are to take whole pieces.
using Fit = std::function<bool(Slicer&, const FusedGroup&, double)>;

struct SlicedGroups {
  std::vector<FusedGroup> groups;
  std::vector<bool> concurrent = {};
  double bytes = 0;
  double cycles = 0;
};

SlicedGroups slice_each(std::vector<FusedGroup> groups, const Graph& graph, const Setting& setting,
                        double bytes, const Fit& fit) {
  const std::vector<double> whole = whole_bytes(groups, graph, setting);
  SlicedGroups sliced{std::move(groups)};
  for (FusedGroup& group : sliced.groups) {
    const double beside = whole[sliced.concurrent.size()];
    Slicer slicer(graph, group.operations, setting, SlicingFor::memory);
    sliced.concurrent.push_back(beside < bytes && fit(slicer, group, bytes - beside));
    group.slices = slicer.slices();
    sliced.bytes = std::max(sliced.bytes, beside + slicer.peak_bytes());
    sliced.cycles += slicer.cycles();
  }
  return sliced;
}

/// Temporaries that are kept whole take room, but the steps between them need not be repeated. So
/// it tries several sizes up to which they are.
BoundedSchedule sliced_schedule(Graph& graph, const Setting& setting, double bytes,
                                const Fit& fit) {
  std::optional<SlicedGroups> best;
  std::size_t last_count = 0;
  for (const double whole : Room{bytes}.whole_sizes()) {
    std::vector<FusedGroup> groups = bounded_groups(graph, setting, whole);
    if (std::exchange(last_count, groups.size()) == groups.size()) continue;
    SlicedGroups sliced = slice_each(std::move(groups), graph, setting, bytes, fit);
    const auto score = [&](const SlicedGroups& x) {
      return std::pair(std::max(x.bytes, bytes), x.cycles);
    };
    if (!best || score(sliced) < score(*best)) best = std::move(sliced);
  }
  const double spare = Room{bytes}.spare(best->bytes) / setting.element_bytes;
  BoundedSchedule bounded{{}, best->bytes};
  for (std::size_t index = 0; index < best->groups.size(); ++index) {
    FusedGroup& group = best->groups[index];
    if (!group.slices.empty())
      std::ranges::move(hoist_invariants(group, graph, spare),
                        std::back_inserter(bounded.schedule));
    add_wave(std::move(group), best->concurrent[index], {spare, spare}, setting, graph,
             bounded.schedule);
  }
  return bounded;
}

/// Threads cannot share an indexed operation, but only take whole pieces of it.
bool fits_pieces_for_threads(Slicer& slicer, double room, bool may_sum) {
  const double own = Room{room}.for_one_thread();
  if (!slicer.has_indexed() || !Slicer(slicer).fit(own, may_sum)) return false;
  slicer.fit(own, may_sum);
  slicer.cut_for_threads(may_sum);
  return slicer.pieces() > 1;
}

void add_group(FusedGroup group, Graph& graph, const Setting& setting, Schedule& schedule) {
  if (group.is_staged) stage(group, graph, setting);
  const bool concurrent = !group.slices.empty();
  const double partial_elements = partial_elements_for(group.cycles, setting);
  add_wave(std::move(group), concurrent, {partial_elements, endless}, setting, graph, schedule);
}

enum class Way : std::uint8_t { apart, fused, staged };

std::vector<FusedGroup> run_as(Way way, FusedGroup group, const Graph& graph,
                               const Setting& setting) {
  group.is_staged = way == Way::staged;
  if (way != Way::apart || group.operations.size() == 1) return {std::move(group)};
  std::vector<FusedGroup> apart;
  apart.reserve(group.operations.size());
  for (const Operation& operation : group.operations)
    apart.push_back(group_of(operation, graph, setting));
  return apart;
}

/// The rough model does not see what slices cost the kernels, so each way is planned in full.
std::vector<FusedGroup> judged(std::vector<FusedGroup> groups, const Graph& graph,
                               const Setting& setting, const Judge& judge) {
  if (std::ranges::all_of(groups, [](const FusedGroup& group) { return group.slices.empty(); }))
    return groups;
  std::vector<Way> ways(groups.size());
  std::vector<double> least(groups.size(), endless);
  for (const Way way : {Way::apart, Way::fused, Way::staged}) {
    Graph trial = graph;
    Schedule schedule;
    std::vector<std::ptrdiff_t> ends{0};
    for (const FusedGroup& group : groups) {
      for (FusedGroup& part : run_as(way, group, graph, setting))
        add_group(std::move(part), trial, setting, schedule);
      ends.push_back(std::ssize(schedule));
    }
    const auto stages = [](const Wave& wave) { return wave.subtrees[0].innermost_slice >= 0; };
    if (way == Way::staged && std::ranges::none_of(schedule, stages)) break;
    const std::vector<double> cycles = judge(trial, schedule);
    for (std::size_t index = 0; index < groups.size(); ++index) {
      double total =
          std::accumulate(cycles.begin() + ends[index], cycles.begin() + ends[index + 1], 0.0);
      // In tests, one way is as good as another.
      if (setting.fuses_all) total = way == Way::apart ? endless : std::fmod(total, 1.0);
      // What is gathered or scattered is never worth storing whole.
      const auto is_indexed = [](const Operation& x) { return x.indexed >= 0; };
      if (way == Way::apart && !groups[index].slices.empty() &&
          std::ranges::any_of(groups[index].operations, is_indexed))
        total = endless;
      if (total >= clear_gain * least[index]) continue;
      least[index] = total;
      ways[index] = way;
    }
  }
  std::vector<FusedGroup> chosen;
  for (std::size_t index = 0; index < groups.size(); ++index) {
    std::ranges::move(run_as(ways[index], std::move(groups[index]), graph, setting),
                      std::back_inserter(chosen));
  }
  return chosen;
}

}  // namespace

Schedule quickest_schedule(Graph& graph, const Setting& setting, const Judge& judge) {
  Schedule schedule;
  schedule.reserve(graph.operations.size());
  const bool is_alone = graph.operations.size() == 1 && graph.indexed.empty();
  const double cycles = is_alone ? 0 : graph.cycles(setting.arithmetic, setting.machine);
  if (is_alone || (!setting.fuses_all && cycles < setting.machine.prices.waking)) {
    for (const Operation& operation : graph.operations) schedule.push_back({{{{operation}}}});
    return schedule;
  }
  std::vector<FusedGroup> groups = fused_groups(graph, setting);
  if (setting.fuses_all ||
      cycles >= cycles_worth_judging * static_cast<double>(graph.operations.size()))
    groups = judged(std::move(groups), graph, setting, judge);
  Branches branches(graph, setting);
  std::size_t next_search = 0;
  for (std::size_t index = 0; index < groups.size(); ++index) {
    FusedGroup& group = groups[index];
    if (index == 0 || (index >= next_search && branches.is_small(group))) {
      const std::size_t left = groups.size() - index;
      Wave wave = branches.take({&group, index == 0 ? left : std::min(left, branch_window)});
      next_search = index + (wave.subtrees.empty() ? branch_window / 4 : 1);
      if (!wave.subtrees.empty()) schedule.push_back(std::move(wave));
    }
    if (group.operations.empty()) continue;
    if (!branches.is_small(group)) next_search = 0;
    add_group(std::move(group), graph, setting, schedule);
  }
  return schedule;
}

BoundedSchedule bounded_schedule(Graph& graph, const Setting& setting, double bytes) {
  const bool may_sum = has_room_to_sum(graph, setting, bytes);
  return sliced_schedule(
      graph, setting, bytes, [&](Slicer& slicer, const FusedGroup& group, double room) {
        slicer.fit(room, may_sum);
        if (fits_pieces_for_threads(slicer, room, may_sum)) return true;
        // Steps too small to share leave whole pieces to the threads, and each needs room of its
        // own.
        const double step_cycles =
            slicer.cycles() / slicer.pieces() / static_cast<double>(group.operations.size());
        const double max_cycles = max_concurrent_slowdown * slicer.cycles();
        const bool concurrent =
            slicer.pieces() > 1 &&
            step_cycles < max_piece_wakings * setting.machine.prices.waking &&
            Slicer(slicer).fit(Room{room}.for_one_thread(), may_sum, max_cycles);
        if (concurrent) slicer.fit(room = Room{room}.for_one_thread(), may_sum, max_cycles);
        slicer.trade_cuts(room, may_sum,
                          std::min(trading_share * slicer.cycles(), max_trading_cycles));
        return concurrent;
      });
}

BoundedSchedule thrifty_schedule(Graph& graph, const Setting& setting, double bytes,
                                 double slowdown, double max_cycles) {
  const bool may_sum = has_room_to_sum(graph, setting, bytes);
  return sliced_schedule(graph, setting, bytes,
                         [&](Slicer& slicer, const FusedGroup&, double room) {
                           slicer.fit(room, slicer.cycles() <= max_unasked_cycles && may_sum,
                                      std::max(slowdown * slicer.cycles(), max_cycles));
                           return fits_pieces_for_threads(slicer, room, may_sum);
                         });
}

}  // namespace einloom::detail
