#include "emit/maps/fetching.hpp"

#include <cmath>

#include "emit/line_list.hpp"
#include "ir/maps/prices.hpp"

namespace einloom::detail {
namespace {

// Fitted on Zen 5.
constexpr double least_footprint_share = 2;  // Of L2.
constexpr double passes_of_a_move = 2;

/// Roughly. What does not run for every tile asks for nothing.
double passes_of(const Instruction& instruction, DType type) {
  if (instruction.shape.steady_loops > 0 || !instruction.shape.has_lanes) return 0;
  if (instruction.moves != nullptr) return passes_of_a_move;
  if (instruction.links != nullptr)
    return instruction.link_count * passes_of(MapNode{Op::add, type});
  return 1;
}

/// The CPU itself runs ahead of one long stream of stores, but not of slices that take turns.
bool is_worth_fetching(const MapNest& nest, int tensor, const Machine& machine) {
  if (nest.tensors[tensor].is_counter || nest.tensors[tensor].is_trailing) return false;
  const double far = machine.threshold(least_footprint_share * machine.bytes(Level::l2));
  const double since_use = nest.tensors[tensor].descriptor.bytes_since_use;
  if (tensor != nest.result()) return std::max(nest.bytes(tensor), since_use) > far;
  return nest.bytes(tensor) <= least_footprint_share * machine.bytes(Level::l2) &&
         since_use > machine.threshold(machine.bytes(Level::l3));
}

void pace(Instructions& body, double lines, const MapTile& tile, DType type) {
  double total = 0;
  for (const Instruction& instruction : body) total += passes_of(instruction, type);
  for (Instruction& instruction : body) {
    const double share = lines * passes_of(instruction, type) / std::max(total, 1e-9);
    const auto per_tick = [&](double ticks) {
      return static_cast<int>(std::ceil(share / std::max(ticks, 1.0)));
    };
    const auto bytes = static_cast<double>(tile.lanes.elements * size_of(type) *
                                           (instruction.shape.has_rows ? tile.rows.elements : 1));
    instruction.lookahead_lines =
        per_tick(instruction.links != nullptr ? bytes / chain_tick_bytes : 1);
    for (Move& move : std::span(instruction.moves, instruction.moves != nullptr ? 4 : 0))
      move.tables.lookahead_lines = per_tick(move.ticks);
  }
}

}  // namespace

void fetch_next_tile(const MapNest& nest, const MapTile& tile, const Target& target,
                     MapStep& step) {
  Chunks chunks;
  for (int axis = 0; axis < std::ssize(nest.axes); ++axis)
    chunks.push_back(tile.chunk_of(nest, axis));
  std::int64_t lines = 0;
  for (int tensor = 0; tensor <= nest.result() && !tile.loops.empty(); ++tensor) {
    if (!is_worth_fetching(nest, tensor, target.machine) ||
        variation_of(nest, tile, tensor).steady_loops > 0)
      continue;
    const Nest alone = nest.alone(tensor);
    const std::int64_t more = runs_of(alone, side_b, chunks).lines();
    if (!line_list_fits(lines + more, target)) continue;
    lines += more;
    step.fetched.push_back({tensor, lines_of(alone, side_b, chunks, step.tables)});
  }
  if (lines == 0) return;
  step.line_list = step.scratch_bytes;
  step.scratch_bytes += round_up(line_list_bytes(lines), line_bytes);
  for (MapRoutine& routine : step.routines)
    pace(routine.body, static_cast<double>(lines), tile, nest.map->root().type);
}

}  // namespace einloom::detail
