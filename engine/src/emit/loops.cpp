// The loops over a step's tiles.

#include "choose/policies.hpp"
#include "choose/tiling.hpp"
#include "core/text.hpp"
#include "emit/parts.hpp"
#include "emit/slots.hpp"

namespace einloom::detail {

/// Leaves room to multiply by the parts of a split sum.
constexpr std::int64_t max_tiles = INT64_MAX / 1024;

TileGrid::TileGrid(const Scheme& scheme, const Chunks& full, const Machine& machine, Step& step)
    : nest_(*scheme.nest), full_(full), edges_(full.size(), 0) {
  step.tile.fill(1);
  const auto add_group = [&](Group group) {
    for (const int index : walking_order(scheme, group, true)) add_loop(index, step);
  };
  add_group(summand_group);
  if (follows_output(nest_, machine)) {
    for (const int index : nest_.by_stride[side_c]) add_loop(index, step);
    return;
  }
  add_group(row_group);
  // c's buffer holds one tile, so that tile's sum must be finished before the next begins.
  if (!scheme.holds_c() && step.sum_tiles > 1) step.sharing_b = step.output_tiles;
  add_group(column_group);
  add_group(batch_group);
}

void TileGrid::add_loop(int index, Step& step) {
  const Axis& axis = nest_.axes[index];
  EINLOOM_INVARIANT(full_[index] >= 1 && full_[index] <= axis.extent);
  step.tile[axis.group] *= static_cast<double>(full_[index]);
  if (full_[index] == axis.extent) return;
  TileLoop loop{divide_up(axis.extent, full_[index]), {}, 0, axis.group};
  for (const Side side : all_sides) {
    loop.stride[side] = axis.stride[side] * full_[index] * nest_.element_bytes[side];
  }
  if (axis.extent % full_[index] != 0) {
    EINLOOM_INVARIANT(next_edge_ < 1U << max_ragged_axes);
    loop.edge = edges_[index] = next_edge_;
    group_edges_[axis.group] |= next_edge_;
    next_edge_ *= 2;
  }
  const bool sums = axis.group == summand_group;
  (sums ? step.sum_loops : step.output_loops).push_back(loop);
  std::int64_t& tiles = sums ? step.sum_tiles : step.output_tiles;
  if (__builtin_mul_overflow(tiles, loop.count, &tiles) || tiles > max_tiles) {
    fail(ErrorKind::limit, "a step needs ", nest_.products(), " multiply-adds, too many to count");
  }
}

Chunks TileGrid::chunks_of(std::uint32_t shape) const {
  Chunks chunks = full_;
  for (int axis = 0; axis < chunks.size(); ++axis) {
    if ((shape & edges_[axis]) != 0) chunks[axis] = nest_.axes[axis].extent % full_[axis];
  }
  return chunks;
}

std::uint32_t TileGrid::first_alike(Group group, std::uint32_t shape) const {
  return shape & group_edges_[group];
}

std::uint32_t TileGrid::first_alike(Side side, std::uint32_t shape) const {
  std::uint32_t alike = 0;
  for (const Group group : all_groups)
    alike |= runs_through(group, side) ? first_alike(group, shape) : 0;
  return alike;
}

}  // namespace einloom::detail
