#include "schedule/fusion.hpp"

#include <bit>
#include <utility>

namespace einloom::detail {
namespace {

// Fitted on Zen 5. The shares are of L2.
constexpr double share_worth_fusing = 0.5;
constexpr double piece_share = 0.4;
constexpr double partial_share = 0.04;        // Of the work, for a pass over the partial results,
constexpr double max_partial_bytes = 0x1p24;  // which docs/planning.md bounds.

// Fitted on Zen 4: smaller pieces leave room for the operands, and for those of the next piece.
constexpr double smaller_piece_share = 0.15;
constexpr double smaller_pieces_slowdown = 1.05;

// By design.
constexpr double indexed_apart_factor = 1.25;
constexpr std::size_t max_fused = 64;
constexpr std::size_t max_groups_joined = 4;
constexpr std::size_t max_neighbours_mixed = 4;  // Of more, an operation joins one or all.

// For `fuses_all`: any figures that slice a small case.
constexpr double forced_pieces = 5;
constexpr double forced_partial_elements = 1000;

FusedGroup shared_out(std::vector<Operation> operations, Slicer& slicer, const Graph& graph,
                      const Setting& setting) {
  slicer.cut_for_threads(true);
  FusedGroup group{{std::move(operations), slicer.slices()}};
  const double tasks = tasks_of(graph, group, partial_elements_for(slicer.cycles(), setting));
  // One task takes twice as long as two, and the loss fades with more.
  group.cycles = slicer.cycles() * (1 + 1 / (tasks * tasks));
  return group;
}

std::optional<FusedGroup> fused(std::vector<Operation> operations, const Graph& graph,
                                const Setting& setting) {
  if (operations.empty() || operations.size() > max_fused) return std::nullopt;
  Slicer slicer(graph, operations, setting, SlicingFor::cache);
  const double room = setting.fuses_all ? slicer.peak_bytes() / forced_pieces
                                        : piece_share * setting.machine.bytes(Level::l2);
  if (!slicer.fit(room, true)) return std::nullopt;
  slicer.fit(smaller_piece_share * setting.machine.bytes(Level::l2), true,
             smaller_pieces_slowdown * slicer.cycles());
  return shared_out(std::move(operations), slicer, graph, setting);
}

/// What is gathered or scattered is not to be stored whole, even where that looks about as quick.
double apart_factor(const FusedGroup& group) {
  return std::ranges::any_of(group.operations, [](const Operation& x) { return x.indexed >= 0; })
             ? indexed_apart_factor
             : 1;
}

/// A temporary with several readers stays in cache only once the last has joined, so none of them
/// gains by joining alone. This joins whole groups that run one after another.
std::vector<FusedGroup> joined_in_turn(std::vector<FusedGroup> groups, const Graph& graph,
                                       const Setting& setting) {
  std::vector<FusedGroup> done;
  for (FusedGroup& next : groups) {
    std::vector<Operation> operations = next.operations;
    double apart = next.cycles;
    for (std::size_t count = 1; count <= std::min(done.size(), max_groups_joined); ++count) {
      const FusedGroup& earlier = done[done.size() - count];
      operations.insert(operations.begin(), earlier.operations.begin(), earlier.operations.end());
      apart += earlier.cycles;
      const auto spreads = [&](const Operation& x) { return graph.is_diagonal(x.c); };
      if (std::ranges::any_of(operations, spreads)) break;
      std::optional<FusedGroup> all = fused(operations, graph, setting);
      if (!all || all->slices.empty() || all->cycles >= apart * apart_factor(*all)) continue;
      next = *std::move(all);
      apart = next.cycles;
      done.resize(done.size() - std::exchange(count, 0));
    }
    done.push_back(std::move(next));
  }
  return done;
}

}  // namespace

double partial_elements_for(double cycles, const Setting& setting) {
  if (setting.fuses_all) return forced_partial_elements;
  const double bytes = partial_share * cycles / setting.machine.read_cycles(Level::main);
  return std::min(bytes, max_partial_bytes) / setting.element_bytes;
}

FusedGroup group_of(const Operation& operation, const Graph& graph, const Setting& setting) {
  Slicer slicer(graph, {operation}, setting, SlicingFor::cache);
  if (slicer.has_indexed()) return shared_out({operation}, slicer, graph, setting);
  return {{{operation}}, slicer.cycles()};
}

std::vector<FusedGroup> fused_groups(const Graph& graph, const Setting& setting) {
  const std::function<bool(int)> is_large = [&](int tensor) {
    return setting.fuses_all || graph.size_of(graph.labels[tensor]) * setting.element_bytes >
                                    share_worth_fusing * setting.machine.bytes(Level::l2);
  };
  Grouper grouper(graph, setting);
  for (const Operation& operation : graph.operations) {
    FusedGroup best = group_of(operation, graph, setting);
    const double alone = best.cycles;
    const std::vector<int> neighbours = grouper.neighbours(operation, is_large);
    double most_saved = setting.fuses_all ? -endless : 0;
    std::vector<int> best_members;
    const unsigned all = (1U << neighbours.size()) - 1;
    for (unsigned choice = 1; choice <= all; ++choice) {
      if (neighbours.size() > max_neighbours_mixed && choice != all && !std::has_single_bit(choice))
        continue;
      std::vector<int> members;
      for (std::size_t index = 0; index < neighbours.size(); ++index) {
        if ((choice >> index & 1) != 0) members.push_back(neighbours[index]);
      }
      members = grouper.with_between(std::move(members), operation);
      double apart = alone;
      for (const int member : members) apart += grouper[member].cycles;
      std::optional<FusedGroup> group = fused(grouper.joined(members, operation), graph, setting);
      if (group) apart *= apart_factor(*group);
      if (!group || apart - group->cycles <= most_saved) continue;
      most_saved = apart - group->cycles;
      best = *std::move(group);
      best_members = std::move(members);
    }
    grouper.add(std::move(best), best_members);
  }
  std::vector<FusedGroup> groups = std::move(grouper).finish();
  return graph.maps.empty() && graph.indexed.empty()
             ? groups
             : joined_in_turn(std::move(groups), graph, setting);
}

}  // namespace einloom::detail
