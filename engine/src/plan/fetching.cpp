#include "plan/fetching.hpp"

#include "emit/line_list.hpp"

namespace einloom::detail {
namespace {

// Fitted on Zen 4. The shares are of L2.
constexpr double max_fetched_share = 0.4;
constexpr double least_footprint_share = 4;
constexpr double early_share = 0.8;  // Of a piece's time, by which all has been asked for.

}  // namespace

void fetch_next_piece(const Subtree& subtree, const Tensors& tensors, const Extents& extents,
                      const Target& target, Storage& storage, PlannedSubtree& planned) {
  const double l2_bytes = target.machine.bytes(Level::l2);
  std::int64_t lines = 0;
  std::vector<int> seen;
  double cycles = 0;
  for (PlacedStep& placed : planned.steps) {
    if (placed.contraction() == nullptr) continue;
    Step& step = placed.contraction()->step;
    cycles += step.can_fetch_for_others ? step.cycles : 0;
    if (!placed.operation) continue;
    const PerSide<int> sides{placed.operation->a, placed.operation->b, placed.operation->c};
    const Nest nest = tensors.nest_of(*placed.operation, extents);
    for (const Side side : all_sides) {
      const int stored = tensors.graph().stored(sides[side]);
      const auto moves = [&](const PerSide<std::int64_t>& stride) { return stride[side] != 0; };
      if (std::ranges::none_of(placed.piece_strides, moves) || std::ranges::count(seen, stored) > 0)
        continue;
      seen.push_back(stored);
      const std::int64_t more = runs_of(nest, side, whole_extents(nest)).lines();
      const bool is_far =
          nest.footprint(side) > target.machine.threshold(least_footprint_share * l2_bytes);
      if (!is_far ||
          static_cast<double>((lines + more) * line_bytes) > max_fetched_share * l2_bytes ||
          !line_list_fits(lines + more, target))
        continue;
      lines += more;
      planned.fetched.push_back({static_cast<int>(&placed - planned.steps.data()), side,
                                 nest.origin[side] * nest.element_bytes[side],
                                 lines_of(nest, side, whole_extents(nest), step.tables)});
    }
  }
  if (cycles == 0) planned.fetched.clear();
  if (planned.fetched.empty()) return;
  planned.line_list =
      storage.add_local(0, static_cast<int>(subtree.operations.size()), line_list_bytes(lines));
  for (PlacedStep& placed : planned.steps) {
    if (placed.contraction() == nullptr) continue;
    Step& step = placed.contraction()->step;
    if (step.can_fetch_for_others)
      fetch_for_others(step, static_cast<double>(lines) * step.cycles / cycles / early_share);
  }
}

}  // namespace einloom::detail
