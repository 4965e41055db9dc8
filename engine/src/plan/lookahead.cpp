#include "plan/lookahead.hpp"

#include <cmath>
#include <cstdlib>

#include "core/memory.hpp"
#include "plan/cost.hpp"

namespace einloom::detail {
namespace {

constexpr auto line_bytes = static_cast<std::int64_t>(cache_line_bytes);

/// A tile as runs: the leading axes leave no gap as long as a cache line.
struct Runs {
  std::int64_t first = 0;
  std::int64_t bytes = 0;
  std::int64_t count = 1;
  int leading_axes = 0;

  /// A run may start anywhere in a line.
  std::int64_t lines() const { return count * (divide_up(bytes, line_bytes) + 1); }
};

Runs runs_of(const Nest& nest, Side side, const Chunks& chunks) {
  Runs runs{0, nest.element_bytes[side]};
  for (const int index : nest.by_stride[side]) {
    const std::int64_t stride = nest.axes[index].stride[side] * nest.element_bytes[side];
    if (runs.count == 1 && std::abs(stride) < runs.bytes + line_bytes) {
      runs.bytes += std::abs(stride) * (chunks[index] - 1);
      runs.first += std::min<std::int64_t>(stride, 0) * (chunks[index] - 1);
      ++runs.leading_axes;
    } else if (runs.count == 1 && chunks[index] == 1) {
      ++runs.leading_axes;
    } else {
      runs.count *= chunks[index];
    }
  }
  return runs;
}

}  // namespace

bool looks_ahead(const Scheme& scheme, Side side, const Chunks& chunks, const Step& step,
                 const Target& target) {
  const Nest& nest = *scheme.nest;
  if (nest.elements[side] == 0 || runs_of(nest, side, chunks).lines() > max_lookahead_lines)
    return false;
  if (side == side_c && (scheme.has_outbox() || step.streams_registers)) return false;
  const bool moves = std::ranges::any_of(
      nest.by_stride[side], [&](int index) { return chunks[index] < nest.axes[index].extent; });
  if (!moves || target.overrides.tiny_tiles) return moves;
  // Where memory is all that a step waits for, the hardware follows long runs better by itself.
  const bool is_followed =
      !target.caches.are_amd || nest.footprint(side) < 0.45 * target.caches.last;
  if (is_followed && !is_busy(scheme) && !scheme.packed[side] && !scheme.copies &&
      runs_of(nest, side, chunks).bytes >= 1536)
    return false;
  return nest.bytes(side) > 0.1 * target.caches.second &&
         nest.footprint(side) > 1.5 * target.caches.second;
}

Footprint footprint_of(const Nest& nest, Side side, const Chunks& chunks, TableStore& store) {
  const Runs runs = runs_of(nest, side, chunks);
  auto* starts = store.make<std::int64_t>(runs.count);
  starts[0] = runs.first;
  std::int64_t filled = 1;
  for (int place = runs.leading_axes; place < nest.by_stride[side].size(); ++place) {
    const int axis = nest.by_stride[side][place];
    const std::int64_t stride = nest.axes[axis].stride[side] * nest.element_bytes[side];
    for (std::int64_t index = filled; index < filled * chunks[axis]; ++index) {
      starts[index] = starts[index - filled] + stride;
    }
    filled *= chunks[axis];
  }
  return {starts, runs.count, runs.bytes, runs.lines()};
}

void pace_lookahead(TileShape& shape, const Scheme& scheme, const Step& step) {
  // The time of a usual tile, in which only some of the tensors move on.
  const bool rows_first = step.sharing_b > 1 || step.sum_tiles == 1;
  const TileLoop& usual = rows_first ? step.output_loops.front() : step.sum_loops.front();
  const auto moves_on = [&](Side side) { return usual.stride[side] != 0; };
  double lines = 0;
  for (const Side side : all_sides) {
    const Footprint& footprint = shape.footprints[side];
    if (moves_on(side)) lines += static_cast<double>(footprint.lines) - 0.5 * footprint.run_count;
  }

  struct Part {
    double cycles;
    double ticks;
    int* lines_per_tick;
  };
  PerAxis<Part> parts;
  const auto add_move = [&](Move& move, Side side) {
    const double cycles = move.elements * scheme.move_cycles[side];
    if (moves_on(side)) parts.push_back({cycles, move.ticks, &move.tables.lookahead_lines});
  };
  for (const Side side : {side_a, side_b}) {
    if (scheme.packed[side]) add_move(shape.pack[side][0], side);
  }
  if (scheme.copies || scheme.packed[side_c]) add_move(shape.unpack, side_c);
  if (scheme.has_outbox() && step.sum_tiles == 1) {
    const double bytes = shape.deliver.elements * scheme.nest->element_bytes[side_c];
    parts.push_back({0.1 * bytes, shape.deliver.ticks, &shape.deliver.tables.lookahead_lines});
  }
  for (BlockCall& call : shape.calls) {
    const auto [batches, rows, columns, steps, unset] = call.tables;
    const auto sums = static_cast<double>(batches.count * rows.count * columns.count);
    const double blocks = sums / call.sums_per_block;
    parts.push_back({0.6 * sums * static_cast<double>(steps.count + 3) + 20 * blocks,
                     blocks * static_cast<double>(divide_up(steps.count, steps_per_tick)),
                     &call.tables.lookahead_lines});
  }
  double total = 0;
  for (const Part& part : parts) total += part.cycles;
  for (const Part& part : parts) {
    *part.lines_per_tick = static_cast<int>(std::ceil(lines * part.cycles / total / part.ticks));
  }
}

}  // namespace einloom::detail
