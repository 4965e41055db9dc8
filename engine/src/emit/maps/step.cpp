#include "emit/maps/step.hpp"

#include <cmath>

#include "emit/maps/fetching.hpp"
#include "emit/maps/routine.hpp"

namespace einloom::detail {
namespace {

// By design.
constexpr double wanted_tasks = 256;
constexpr std::int64_t tiles_in_a_block = 64;

MapStep::Side side_of(const TileSide& side, const MapNest& nest, const MapTile& tile) {
  MapStep::Side made{-1, side.elements, side.elements, side.is_reduced(nest)};
  const auto* const loop = std::ranges::find(tile.loops, side.last(), &MapLoop::axis);
  if (loop == tile.loops.end()) return made;
  made.loop = static_cast<int>(loop - tile.loops.begin());
  made.edge =
      side.elements / side.chunk * (nest.axes[loop->axis].extent - (loop->count - 1) * side.chunk);
  return made;
}

/// The parts depend on the plan alone, so the bits do not depend on the threads.
void share_out(MapStep& step, const MapNest& nest, const MapTile& tile, const Target& target) {
  const Machine& machine = target.machine;
  step.parallel = target.shares(step.cycles);
  const double tasks =
      step.parallel
          ? std::min(wanted_tasks,
                     2 * step.cycles / std::max(machine.threshold(machine.prices.joining), 1.0))
          : 1;
  const auto kept = static_cast<double>(step.kept_tiles);
  step.tiles_per_task = std::max<std::int64_t>(std::llround(kept / std::max(tasks, 1.0)), 1);
  const auto widest = static_cast<std::int64_t>(size_of(DType::complex128));
  step.part_bytes = round_up(kept_tile(nest, tile).lanes.elements * widest, line_bytes);
  const double room =
      static_cast<double>(target.partial_bytes) / static_cast<double>(step.part_bytes);
  step.splits = std::clamp<std::int64_t>(std::min(tasks / 2, room) / kept, 1, step.reduced_tiles);
  if (nest.map->has_fixed_order) step.splits = 1;
  const std::int64_t block = machine.policies.tile_side > 0 ? 2 : tiles_in_a_block;
  if (step.splits > 1 || step.reduced_tiles > block) step.block_tiles = block;
}

}  // namespace

std::size_t MapStep::memory_bytes() const {
  std::size_t bytes = sizeof(MapStep) + tables.bytes();
  for (const MapRoutine& routine : routines)
    bytes += (routine.body.size() + routine.finish.size()) *
             (sizeof(Instruction) + sizeof(MapRoutine::Pointer));
  return bytes;
}

MapStep emit_map(const MapNest& nest, const MapTile& tile, bool assigns, bool adds,
                 const Target& target) {
  MapStep step{
      {}, nest.result() + 1, side_of(tile.lanes, nest, tile), side_of(tile.rows, nest, tile)};
  std::vector<std::int64_t> travelled(step.tensor_count);
  for (const auto [axis, chunk, count] : tile.loops) {
    step.loops.push_back({count, nest.axes[axis].stride});
    for (std::int64_t& stride : step.loops.back().stride) stride *= chunk;
    step.loops.back().jump = step.loops.back().stride;
    for (int tensor = 0; tensor < step.tensor_count; ++tensor) {
      step.loops.back().jump[tensor] -= travelled[tensor];
      travelled[tensor] += (count - 1) * step.loops.back().stride[tensor];
    }
    (nest.axes[axis].is_reduced() ? step.reduced_tiles : step.kept_tiles) *= count;
  }
  step.cycles = tile.cycles;
  share_out(step, nest, tile, target);
  if (assigns) step.routines[0] = emit_routine(nest, tile, false, target.machine, step);
  if (adds) step.routines[1] = emit_routine(nest, tile, true, target.machine, step);
  fetch_next_tile(nest, tile, target, step);
  return step;
}

}  // namespace einloom::detail
