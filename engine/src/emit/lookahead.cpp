#include <cmath>

#include "choose/policies.hpp"
#include "emit/line_list.hpp"
#include "emit/parts.hpp"

namespace einloom::detail {
namespace {

constexpr std::int64_t short_dot_bytes = 512;  // By design.

double ticks_per_block(const Scheme& scheme, const BlockTables& tables) {
  const std::int64_t summands = tables.summands.count;
  if (scheme.sweeps) return static_cast<double>(divide_up(summands, scheme.summands_per_pass()));
  if (!scheme.has_runs()) return static_cast<double>(divide_up(summands, summands_per_tick));
  const int tick_bytes = scheme.unit_bytes[side_a] * scheme.lanes * summands_per_tick;
  return static_cast<double>(summands * std::max<std::int64_t>(1, tables.run_bytes / tick_bytes));
}

/// Spreads the asking for a tile's lines evenly over the time its moves and kernels take.
void pace_lookahead(TileShape& shape, const Scheme& scheme, const CostModel& model,
                    const Step& step) {
  // The time of a usual tile, in which only some of the tensors move on.
  const bool rows_first = step.sharing_b > 1 || step.sum_tiles == 1;
  const TileLoop& usual = rows_first ? step.output_loops.front() : step.sum_loops.front();
  const auto moves_on = [&](Side side) { return usual.stride[side] != 0; };
  double lines = 0;
  for (const Side side : all_sides) {
    const TileLines& tile_lines = shape.ahead[side];
    // A run's last line is there half the time.
    if (moves_on(side)) lines += static_cast<double>(tile_lines.lines) - 0.5 * tile_lines.run_count;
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
    if (scheme.packed[side] && !scheme.keeps(side)) add_move(shape.pack[side][0], side);
  }
  if (scheme.copies || scheme.packed[side_c]) add_move(shape.unpack, side_c);
  if (scheme.has_stream_buffer() && step.sum_tiles == 1) {
    parts.push_back({shape.deliver.elements * model.delivery_cycles(), shape.deliver.ticks,
                     &shape.deliver.tables.lookahead_lines});
  }
  for (BlockCall& call : shape.calls) {
    const BlockTables& tables = call.tables;
    const auto sums =
        static_cast<double>(tables.batches.count * tables.rows.count * tables.columns.count);
    parts.push_back({sums * shape.cycles_per_sum,
                     sums / (call.height * call.width) * ticks_per_block(scheme, tables),
                     &call.tables.lookahead_lines});
  }
  double total = 0;
  for (const Part& part : parts) total += part.cycles;
  for (const Part& part : parts) {
    *part.lines_per_tick = static_cast<int>(std::ceil(lines * part.cycles / total / part.ticks));
  }
}

}  // namespace

TileLines lines_of(const Nest& nest, Side side, const Chunks& chunks, TableStore& store) {
  const TileRuns runs = runs_of(nest, side, chunks);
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

void fetch_for_others(Step& step, double lines) {
  const auto tiles = static_cast<double>(step.output_tiles * step.sum_tiles);
  for (TileShape& shape : step.shapes) {
    double ticks = step.copies ? shape.unpack.ticks : 0;
    for (const auto& [kernel, tables, height, width, first_row, first_column] : shape.calls) {
      const std::int64_t blocks = tables.batches.count * divide_up(tables.rows.count, height) *
                                  divide_up(tables.columns.count, width);
      ticks += static_cast<double>(blocks * divide_up(tables.summands.count, summands_per_tick));
    }
    const auto per_tick = static_cast<int>(std::ceil(lines / tiles / std::max(ticks, 1.0)));
    if (step.copies) shape.unpack.tables.lookahead_lines = per_tick;
    for (BlockCall& call : shape.calls) call.tables.lookahead_lines = per_tick;
  }
}

void add_lookahead(const Scheme& scheme, const TileGrid& grid, const Target& target, Step& step) {
  std::int64_t lines = 0;
  for (const Side side : all_sides) {
    if (side == side_c && (scheme.has_stream_buffer() || step.streams_registers)) continue;
    if (!looks_ahead(scheme, side, grid.full(), target)) continue;
    std::int64_t most = 0;
    for (std::uint32_t index = 0; index < grid.shape_count(); ++index) {
      const std::uint32_t alike = grid.first_alike(side, index);
      TileLines& tile_lines = step.shapes[index].ahead[side];
      tile_lines = alike < index ? step.shapes[alike].ahead[side]
                                 : lines_of(*scheme.nest, side, grid.chunks_of(index), step.tables);
      if (scheme.keeps(side))
        tile_lines = {nullptr, 1, 0, step.packing[side].tile_bytes / line_bytes + 1};
      most = std::max(most, tile_lines.lines);
    }
    lines += most;
  }
  // A sweep or a long dot ticks too seldom: it would ask for many lines at once, and wait for them.
  const auto ticks_often = [&] {
    return !scheme.sweeps &&
           lane_runs(scheme, grid.full()).length * scheme.unit_bytes[side_a] <= short_dot_bytes;
  };
  step.can_fetch_for_others = lines == 0 && (!scheme.has_runs() || ticks_often());
  if (lines == 0) return;
  std::int64_t shared_lines = 0;
  for (const Packing& packing : step.packing)
    shared_lines += packing.tiles_per_k_block > 0 ? packing.tile_bytes / line_bytes : 0;
  step.looks_ahead = true;
  step.prefetch_level = target.machine.policies.prefetch_level;
  step.lookahead_offset = reserve_scratch(step, line_list_bytes(lines + shared_lines));
  const CostModel model(scheme, target);
  for (TileShape& shape : step.shapes) pace_lookahead(shape, scheme, model, step);
}

}  // namespace einloom::detail
