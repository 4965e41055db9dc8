#include "run/tiles.hpp"

#include <cstring>
#include <optional>

#include "core/memory.hpp"

namespace einloom::detail {
namespace {

/// Appends the cache lines of a run, a batch at a time, and returns the new end of the list.
std::uintptr_t* list_lines(const std::byte* run, std::int64_t bytes, std::uintptr_t* list) {
  const auto start = reinterpret_cast<std::uintptr_t>(run);
  std::uintptr_t* const end =
      list + (start % cache_line_bytes + bytes + cache_line_bytes - 1) / cache_line_bytes;
  using Pair = std::uintptr_t __attribute__((vector_size(2 * sizeof start)));
  Pair lines = Pair{0, cache_line_bytes} + (start - start % cache_line_bytes);
  for (; list < end; list += lookahead_batch) {
#pragma GCC unroll 4
    for (int line = 0; line < lookahead_batch; line += 2, lines += 2 * cache_line_bytes)
      std::memcpy(list + line, &lines, sizeof lines);
  }
  return end;
}

int noted(const std::byte* tile, const Packing& packing) {
  int note = 0;
  std::memcpy(&note, tile + packing.stored_bytes, sizeof note);
  return note;
}

}  // namespace

std::uintptr_t* list_lines(const std::byte* start, const TileLines& lines, std::uintptr_t* list) {
  for (std::int64_t run = 0; run < lines.run_count; ++run)
    list = list_lines(start + lines.run_starts[run], lines.run_bytes, list);
  return list;
}

/// Moves along a loop by the lowest digit of `index`, and takes that off.
void TileRunner::advance(Position& position, const TileLoop& loop, std::int64_t& index) {
  const std::int64_t at = index % loop.count;
  index /= loop.count;
  for (const Side side : all_sides) position.offset[side] += at * loop.stride[side];
  for (const Side side : {side_a, side_b})
    position.shared_offset[side] += at * loop.shared_stride[side];
  position.lead += at * loop.lead;
  if (at + 1 == loop.count) position.edges |= loop.edge;
}

TileRunner::Position TileRunner::along_sum(std::int64_t sum) const {
  Position position;
  for (const Side side : {side_a, side_b}) {
    const Packing& packing = step_.packing[side];
    position.shared_offset[side] = (sum - (packing.is_kept ? 0 : pass_.first_k_block)) *
                                   packing.tiles_per_k_block * packing.tile_bytes;
  }
  for (const TileLoop& loop : step_.sum_loops) advance(position, loop, sum);
  return position;
}

void TileRunner::pack_shared(Side side, std::int64_t tile) {
  const std::int64_t per_k_block = step_.packing[side].tiles_per_k_block;
  Position position = along_sum(pass_.first_k_block + tile / per_k_block);
  std::int64_t index = tile % per_k_block;
  for (const TileLoop& loop : step_.output_loops) {
    if (runs_through(loop.group, side)) advance(position, loop, index);
  }
  pack(side, (side == side_a ? operands_.a : operands_.b) + position.offset[side],
       step_.shapes[position.edges], pass_.shared[side] + position.shared_offset[side]);
}

bool TileRunner::run(TaskQueue::Range tasks) {
  const bool finished = run_tiles(tasks);
  // Streamed stores are ordered with no others until a fence.
  if (pass_.streams) std::atomic_thread_fence(std::memory_order_seq_cst);
  return finished;
}

bool TileRunner::run_tiles(TaskQueue::Range tasks) {
  if (step_.output_tiles == 1 && step_.sum_tiles == 1) {
    run_tile({});
    return pace_.advance(step_.cycles);
  }
  const double tile_cycles =
      step_.cycles / static_cast<double>(step_.output_tiles) / static_cast<double>(step_.sum_tiles);
  // Each tile waits until the next is known, to fetch that as it runs.
  std::optional<Position> waiting;
  for (std::int64_t task = tasks.begin; task < tasks.end;) {
    const std::int64_t split = task / step_.output_tiles;
    const std::int64_t first = task % step_.output_tiles;
    const std::int64_t count =
        std::min(tasks.end - task, step_.sharing_b - first % step_.sharing_b);
    const std::int64_t sum_begin = step_.sum_tiles * split / step_.splits;
    const std::int64_t sum_end = step_.sum_tiles * (split + 1) / step_.splits;
    for (std::int64_t sum = std::max(sum_begin, pass_.first_k_block);
         sum < std::min(sum_end, pass_.end_k_block); ++sum) {
      Position start = along_sum(sum);
      start.offset[side_c] = split * step_.split_bytes;
      start.starts_sum = sum == sum_begin;
      start.ends_sum = sum + 1 == sum_end;
      for (std::int64_t tile = first; tile < first + count; ++tile) {
        Position next = start;
        std::int64_t index = tile;
        for (const TileLoop& loop : step_.output_loops) advance(next, loop, index);
        if (!pace_.advance(tile_cycles)) return false;
        if (pass_.halves && next.lead >= step_.triangle->tile_columns) continue;
        if (waiting) {
          if (step_.looks_ahead) look_ahead(*waiting, next);
          run_tile(*waiting);
        }
        waiting = next;
      }
    }
    task += count;
  }
  if (step_.looks_ahead) lookahead_ = {};
  if (waiting) run_tile(*waiting);
  return true;
}

void TileRunner::look_ahead(const Position& now, const Position& next) {
  auto* const lines = reinterpret_cast<std::uintptr_t*>(scratch_ + step_.lookahead_offset);
  const PerSide<const std::byte*> origins{operands_.a, operands_.b, operands_.c};
  std::uintptr_t* end = lines;
  for (const Side side : all_sides) {
    if (next.offset[side] == now.offset[side]) continue;
    const TileLines& tile_lines = step_.shapes[next.edges].ahead[side];
    if (side != side_c && pass_.shared[side] != nullptr && tile_lines.run_count > 0) {
      end = list_lines(pass_.shared[side] + next.shared_offset[side],
                       step_.packing[side].tile_bytes, end);
      continue;
    }
    end = list_lines(origins[side] + next.offset[side], tile_lines, end);
  }
  lookahead_ = {lines, end, step_.prefetch_level == Level::l1};
}

void TileRunner::run_tile(const Position& position) {
  const TileShape& shape = step_.shapes[position.edges];
  BlockOperands operands = operands_;
  operands.a += position.offset[side_a];
  operands.b += position.offset[side_b];
  std::byte* const c = operands.c += position.offset[side_c];
  if (step_.stream_kernel == nullptr) {
    operands.streams = pass_.streams;
    compute(position, operands);
    return;
  }
  std::byte* const stream_buffer = operands.c = scratch_ + step_.stream_buffer_offset;
  if (position.starts_sum && reads_c(operands))
    shape.fetch.kernel(shape.fetch.tables, c, stream_buffer, lookahead_);
  compute(position, operands);
  if (!position.ends_sum) return;
  (pass_.streams ? step_.stream_kernel : shape.deliver.kernel)(shape.deliver.tables, stream_buffer,
                                                               c, lookahead_);
}

void TileRunner::compute(const Position& position, BlockOperands& operands) {
  const TileShape& shape = step_.shapes[position.edges];
  std::byte* const c = operands.c;
  if (step_.copies) {
    shape.unpack.kernel(shape.unpack.tables, operands.b, c, lookahead_);
    return;
  }

  if (step_.packing[side_a].used) operands.a = packed_input(side_a, operands.a, position);
  if (step_.packing[side_b].used) operands.b = packed_input(side_b, operands.b, position);
  if (step_.format == InputFormat::bfloat16_pairs) {
    operands.quick_is_right = never_underflows(noted(operands.a, step_.packing[side_a]),
                                               noted(operands.b, step_.packing[side_b]));
  }
  const bool packs_c = step_.packing[side_c].used;
  if (packs_c) {
    operands.c = scratch_ + step_.packing[side_c].offset;
    if (position.starts_sum && reads_c(operands)) pack(side_c, c, shape, operands.c);
  }
  if (!position.starts_sum) continue_sum(operands);
  // A buffer of c is converted whole, so none of it may be left unset.
  const bool is_cut =
      pass_.halves && !packs_c && static_cast<double>(position.lead) + step_.tile[row_group] > 1;
  for (const BlockCall& call : shape.calls) {
    if (is_cut) {
      call_in_triangle(call, position.lead, operands);
    } else {
      call.kernel(call.tables, operands, lookahead_);
    }
  }
  if (packs_c && position.ends_sum) unpack(c, shape.unpack);
}

/// Leaves out the blocks that lie wholly before the diagonal.
void TileRunner::call_in_triangle(const BlockCall& call, std::int64_t lead,
                                  const BlockOperands& operands) {
  BlockTables tables = call.tables;
  for (std::int64_t row = 0; row < call.tables.rows.count; row += call.height) {
    const std::int64_t diagonal = (lead + call.first_row + row) / step_.triangle->columns_per_slot;
    const std::int64_t skipped =
        std::max<std::int64_t>(diagonal - call.first_column, 0) / call.width * call.width;
    if (skipped >= call.tables.columns.count) return;
    tables.rows = {call.tables.rows.first + row,
                   std::min<std::int64_t>(call.height, call.tables.rows.count - row)};
    tables.columns = {call.tables.columns.first + skipped, call.tables.columns.count - skipped};
    call.kernel(tables, operands, lookahead_);
  }
}

const std::byte* TileRunner::packed_input(Side side, const std::byte* source,
                                          const Position& position) {
  if (pass_.shared[side] != nullptr) return pass_.shared[side] + position.shared_offset[side];
  const TileShape& shape = step_.shapes[position.edges];
  const Move& move = shape.pack[side][0];
  std::byte* const buffer = scratch_ + step_.packing[side].offset;
  Held& held = held_[side];
  if (held.source != source || held.move != move.tables.outer.first) {
    pack(side, source, shape, buffer, held.move == move.tables.outer.first);
    held = {source, move.tables.outer.first};
  }
  return buffer;
}

void TileRunner::pack(Side side, const std::byte* source, const TileShape& shape, std::byte* buffer,
                      bool has_clear_gaps) {
  const Packing& packing = step_.packing[side];
  const auto [first, second] = packing.load;
  std::byte* const stored = first != nullptr ? scratch_ + step_.conversion_offsets[0] : buffer;
  std::byte* const between = second != nullptr ? scratch_ + step_.conversion_offsets[1] : buffer;
  if (shape.clears[side] && (!has_clear_gaps || stored != buffer))
    std::memset(stored, 0, packing.stored_bytes);
  for (const Move& move : shape.pack[side]) move.kernel(move.tables, source, stored, lookahead_);
  if (packing.note != nullptr)
    packing.note(buffer, buffer + packing.stored_bytes, packing.stored_bytes / 2);
  if (first != nullptr) first(stored, between, packing.elements);
  if (second != nullptr) second(between, buffer, packing.elements);
}

void TileRunner::unpack(std::byte* target, const Move& move) {
  const Packing& packing = step_.packing[side_c];
  std::byte* const buffer = scratch_ + packing.offset;
  const auto [first, second] = packing.store;
  std::byte* const stored = first != nullptr ? scratch_ + step_.conversion_offsets[0] : buffer;
  std::byte* const between = second != nullptr ? scratch_ + step_.conversion_offsets[1] : stored;
  if (first != nullptr) first(buffer, between, packing.elements);
  if (second != nullptr) second(between, stored, packing.elements);
  move.kernel(move.tables, stored, target, lookahead_);
}

}  // namespace einloom::detail
