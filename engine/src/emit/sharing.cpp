// Packed tiles that all threads share: a second level of blocking, in L3.

#include <utility>

#include "choose/policies.hpp"
#include "emit/parts.hpp"

namespace einloom::detail {
namespace {

double least_threads(const Scheme& scheme, Side side, const Target& target, const Step& step) {
  const Group other = side == side_a ? column_group : row_group;
  double users = 1;
  for (const TileLoop& loop : step.output_loops)
    users *= loop.group == other ? static_cast<double>(loop.count) : 1;
  // A thread keeps a tile while the innermost loop uses it, so then only more threads repeat it.
  const bool is_kept = users > 1 && step.output_loops.front().group == other &&
                       (step.sum_tiles == 1 || step.sharing_b > 1);
  return threads_worth_sharing(
      scheme, side, target, {users, static_cast<double>(step.output_tiles), step.cycles, is_kept});
}

std::int64_t tiles_per_k_block(Side side, const Step& step) {
  std::int64_t tiles = 1;
  for (const TileLoop& loop : step.output_loops)
    tiles *= runs_through(loop.group, side) ? loop.count : 1;
  return tiles;
}

void lay_out_k_block(Side side, Step& step) {
  step.packing[side].tiles_per_k_block = tiles_per_k_block(side, step);
  std::int64_t stride = step.packing[side].tile_bytes;
  for (TileLoop& loop : step.output_loops) {
    if (runs_through(loop.group, side))
      loop.shared_stride[side] = std::exchange(stride, stride * loop.count);
  }
}

}  // namespace

void add_shared_packing(const Scheme& scheme, const Target& target, Step& step) {
  for (const Side side : {side_a, side_b}) {
    step.packing[side].is_kept = scheme.keeps(side);
    if (scheme.keeps(side)) lay_out_k_block(side, step);
  }
  if (!target.is_parallel || step.splits > 1) return;
  // A buffer of c holds one tile, whose sum must then be done in one round.
  const std::int64_t least_k_blocks = scheme.holds_c() ? step.sum_tiles : 1;
  double k_block_bytes = 0;
  for (const Side side : {side_b, side_a}) {
    Packing& packing = step.packing[side];
    if (!packing.used || packing.is_kept) continue;
    const double threads = least_threads(scheme, side, target, step);
    if (threads >= INT32_MAX) continue;
    const double bytes = k_block_bytes + static_cast<double>(tiles_per_k_block(side, step)) *
                                             static_cast<double>(packing.tile_bytes);
    if (bytes * static_cast<double>(least_k_blocks) > static_cast<double>(target.shared_bytes))
      continue;
    k_block_bytes = bytes;
    packing.shared_from_threads = static_cast<int>(threads);
    lay_out_k_block(side, step);
  }
  if (k_block_bytes == 0) return;
  const double room = round_bytes(target);
  const std::int64_t most =
      std::clamp(static_cast<std::int64_t>(room / k_block_bytes), least_k_blocks, step.sum_tiles);
  step.k_blocks_per_round = divide_up(step.sum_tiles, divide_up(step.sum_tiles, most));
}

}  // namespace einloom::detail
