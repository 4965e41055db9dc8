#include "choose/cost.hpp"

#include <cmath>
#include <cstdlib>

#include "choose/legal.hpp"
#include "choose/policies.hpp"

namespace einloom::detail {
namespace {

// Limits on a tile that only save time, fitted on Zen 5. The shares are of L2.
constexpr double max_table_slots = 1024;
constexpr double max_tensor_share = 0.45;
constexpr double max_copied_share = 0.15;
constexpr double max_buffers_share = 0.75;
constexpr double max_fetched_share = 0.12;  // Of a tile that lookahead has in time.

// When a price applies, fitted on Zen 5.
constexpr std::int64_t crowding_bytes = 1024;  // Summands so far apart fall in a few cache sets,
constexpr double uncrowded_summands = 12;      // unless a tile has no more than this.
constexpr double spill_from = 0.6;             // The share of L1 that buffers get.
constexpr double short_run_bytes = 32;         // A move of runs this short takes twice as long,
constexpr double max_short_run_factor = 3;     // and none more than this.
constexpr double prefetched_c_share = 0.5;     // Kernels ask for a block of c before they sum it.

constexpr double keeping_factor = 1.15;  // By design: on the time to read a constant.

// Sharing, by design: large steps are cut for this many threads, whatever a run will have.
constexpr double planned_threads = 256;
constexpr double least_cycles_per_thread = 1e6;
constexpr double least_balance = 0.75;         // The share of their time that they must be busy,
constexpr double imbalance_factor = 1.25;      // or else a tile must be this much quicker.
constexpr double wakings_per_task = 20;        // The work worth one more idle task at the end,
constexpr double max_idle_tasks = 4;           // up to this many.
constexpr double enough_tasks = 1024;          // With as many, a sum is not split for speed.
constexpr double max_reduction_share = 0.025;  // Of a step's time, for adding up its parts.
constexpr double least_packing_share = 0.02;   // Of a step's time: less is not worth a barrier.
constexpr double additions_split_for_accuracy = 2048;  // To each element, whatever that costs.

/// For each vector. A maximum takes an instruction more than a multiply-add, and one for NaN.
double term_cycles(const Scheme& scheme, const Machine& machine) {
  const Nest& nest = *scheme.nest;
  const bool is_tropical =
      nest.semiring == Semiring::max_plus || nest.semiring == Semiring::min_plus;
  return (is_tropical ? 2 : 1) *
         machine.multiply_add_cycles(nest.has_a ? nest.arithmetic : DType::float32, scheme.format);
}

/// For each vector of b. It takes one instruction, and two if an integer becomes a float.
double widening_cycles(const Scheme& scheme, const Machine& machine) {
  const int widening = widening_of(scheme.format);
  if (widening == 1) return 0;
  return (widening == 4 && is_inexact(scheme.nest->arithmetic) ? 2 : 1) *
         machine.vector_cycles(machine.prices.multiply_add) * machine.prices.widening_factor;
}

/// The bytes of a tile that lie together, with gaps under a cache line.
double run_bytes(const Nest& nest, Side side, const Chunks& chunks) {
  const std::int64_t element = nest.element_bytes[side];
  std::int64_t span = element;
  for (const int index : nest.by_stride[side]) {
    const std::int64_t stride = std::abs(nest.axes[index].stride[side]) * element;
    if (stride >= span + line_bytes) break;
    span += stride * (chunks[index] - 1);
    if (chunks[index] < nest.axes[index].extent) break;
  }
  return static_cast<double>(span);
}

/// Whether each run of a tile of c starts on a cache line, if c does.
bool writes_whole_lines(const Nest& nest, const Chunks& chunks) {
  std::int64_t run = 1;
  for (const int index : nest.by_stride[side_c]) {
    const Axis& axis = nest.axes[index];
    const bool continues = axis.stride[side_c] == run;
    if (continues) run *= chunks[index];
    if (continues && chunks[index] == axis.extent) continue;
    if ((continues ? run : axis.stride[side_c]) * nest.element_bytes[side_c] % line_bytes != 0)
      return false;
  }
  return true;
}

/// The stride in bytes between one summand of a kernel and the next.
std::int64_t summand_bytes(const Nest& nest, Side side) {
  for (const int index : nest.by_stride[side]) {
    const Axis& axis = nest.axes[index];
    if (axis.group == summand_group) return std::abs(axis.stride[side]) * nest.element_bytes[side];
  }
  return 0;
}

}  // namespace

struct CostModel::Tile {
  const Chunks& chunks;
  PerGroup<double> extent{1, 1, 1, 1};
  PerGroup<double> count{1, 1, 1, 1};
  PerGroup<double> slots{};
  PerSide<double> elements{};
  PerSide<double> run_bytes{};
  double packed_bytes = 0;
  bool straddles = false;
  double runs = 1;          ///< Of the lane group.
  double masked_share = 0;  ///< Of the register blocks: those that hold the ragged end of a run.
  bool is_real = true;

  double output_tiles() const {
    return count[batch_group] * count[row_group] * count[column_group];
  }
  double tiles() const { return output_tiles() * count[summand_group]; }
};

CostModel::CostModel(const Scheme& scheme, const Target& target)
    : scheme_(scheme),
      nest_(*scheme.nest),
      target_(target),
      machine_(target.machine),
      prices_(machine_.prices),
      blocks_(Blocks::of(block_shape(scheme, 0, 0), target.machine.kernels->vector_registers)),
      is_busy_(is_busy(scheme, target.machine)),
      held_bytes_{} {
  for (const Side side : all_sides) {
    held_bytes_[side] = scheme.copies ? nest_.element_bytes[side_c] : scheme.unit_bytes[side];
    if (side != side_c) held_bytes_[side] /= scheme.depth;
  }
}

CostModel::Tile CostModel::measure(const Chunks& chunks) const {
  Tile tile{chunks};
  for (int index = 0; index < chunks.size(); ++index) {
    const Axis& axis = nest_.axes[index];
    tile.extent[axis.group] *= static_cast<double>(chunks[index]);
    if (chunks[index] == axis.extent) continue;
    tile.count[axis.group] *= static_cast<double>(divide_up(axis.extent, chunks[index]));
  }
  tile.slots = tile.extent;
  if (const int deep = scheme_.deep_axis; deep >= 0) {
    tile.slots[summand_group] = tile.extent[summand_group] / static_cast<double>(chunks[deep]) *
                                static_cast<double>(scheme_.units(deep, chunks[deep]));
  }
  const LaneRuns runs = lane_runs(scheme_, chunks);
  tile.straddles = spans_runs(scheme_, runs);
  tile.runs = static_cast<double>(runs.count);
  std::int64_t run = runs.length;
  // A tile of whole vectors leaves any ragged end to the tile at the edge.
  if (run % scheme_.lanes == 0 && runs.axes > 0) {
    const int outermost = scheme_.lane_axes[runs.axes - 1];
    run = run / chunks[outermost] * nest_.axes[outermost].extent;
  }
  if (!tile.straddles && run % scheme_.lanes != 0) {
    const double width = scheme_.lane_group == column_group ? blocks_.best_width() : 1;
    tile.masked_share = std::min(1.0, width / static_cast<double>(divide_up(run, scheme_.lanes)));
  }
  tile.slots[scheme_.lane_group] =
      static_cast<double>(tile.straddles ? divide_up(runs.length * runs.count, scheme_.lanes)
                                         : divide_up(runs.length, scheme_.lanes) * runs.count);
  for (const Side side : all_sides) {
    if (nest_.elements[side] == 0) continue;
    tile.elements[side] = 1;
    for (const Group group : all_groups) {
      if (runs_through(group, side)) tile.elements[side] *= tile.extent[group];
    }
    tile.run_bytes[side] = run_bytes(nest_, side, chunks);
    if (scheme_.keeps(side)) {
      tile.run_bytes[side] = tile.elements[side] * held_bytes_[side];
    } else if (scheme_.packed[side]) {
      tile.packed_bytes += tile.elements[side] * held_bytes_[side];
    }
  }
  return tile;
}

double CostModel::load_cycles(Side side) const {
  // A narrow vector lies across two cache lines that much less often.
  const double share =
      scheme_.packed[side] ? 0 : 1.0 / (side == side_b ? widening_of(scheme_.format) : 1);
  return machine_.vector_cycles(std::lerp(prices_.load, prices_.unaligned_load, share));
}

/// To load a vector of a, and spread its parts.
double CostModel::a_vector_cycles() const {
  if (!nest_.has_a) return 0;
  return load_cycles(side_a) + (is_complex(nest_.arithmetic)
                                    ? machine_.shuffle_cycles(machine_.kernels->vector_bytes)
                                    : 0);
}

double CostModel::sweep_cycles(const Tile& tile) const {
  const double vector_bytes = machine_.kernels->vector_bytes;
  const double run_vectors = tile.slots[scheme_.lane_group] / tile.runs;
  const double summands = tile.slots[summand_group];
  const double passes = std::ceil(summands / scheme_.summands_per_pass());
  const double from_second = vector_bytes * machine_.read_cycles(Level::l2);
  const auto reread = [&](Side side, Group by) {
    const bool misses = nest_.extent[by] > 1 &&
                        !machine_.holds(Level::l1, 2 * tile.elements[side] * held_bytes_[side] /
                                                       tile.slots[batch_group]);
    return misses ? from_second : 0;
  };
  const double loads = load_cycles(side_b) + reread(side_b, row_group) +
                       (scheme_.lane_group == batch_group ? a_vector_cycles() : 0);
  const double arithmetic = term_cycles(scheme_, machine_) + widening_cycles(scheme_, machine_);
  double pass =
      machine_.vector_cycles(prices_.store) +
      (prices_.sweep_pass + tile.masked_share * run_vectors * prices_.masked_store) / run_vectors;
  if (passes * tile.count[summand_group] > 1) {
    // The streams push a long run of c out of L1.
    const bool stays =
        machine_.holds(Level::l1, run_vectors * vector_bytes * (1 + scheme_.summands_per_pass()));
    pass += load_cycles(side_c) + (stays ? 0 : 2 * from_second);
  }
  return prices_.kernel_call +
         tile.slots[row_group] * tile.slots[column_group] *
             (summands * (std::max(arithmetic, loads) + prices_.exposed_share * loads) +
              passes * pass);
}

double CostModel::matrix_cycles(const Tile& tile) const {
  const double side = scheme_.lanes;
  const double rows = tile.slots[row_group];
  const double columns = tile.slots[column_group];
  const double words = tile.slots[summand_group];
  const double squares = std::ceil(rows / side) * columns * std::ceil(words / side);
  // A square that is partly filled is copied first, and the unit waits for those stores.
  const double whole = std::floor(rows / side) * std::floor(tile.extent[column_group] / side) *
                       std::floor(words / side);
  const double per_vector = machine_.vector_cycles(prices_.load + prices_.unaligned_store);
  return prices_.kernel_call + prices_.matrix_call / tile.slots[batch_group] +
         squares * prices_.matrix_multiply_add + (squares - whole) * 2 * side * per_vector +
         std::ceil(rows / side) * columns * prices_.matrix_multiply_add +
         2 * rows * columns * per_vector;
}

Blocks::Choice CostModel::kernel_cycles(const Tile& tile) const {
  if (scheme_.on_matrix_unit) return {2, matrix_cycles(tile)};
  if (scheme_.sweeps) return {1, sweep_cycles(tile)};
  const bool dots = scheme_.lane_group == summand_group;
  const bool by_column = scheme_.lane_group == column_group;
  const double parts = is_complex(nest_.arithmetic) ? 2 : 1;
  const double vector_bytes = machine_.kernels->vector_bytes;
  const auto crowding = [&](Side side) {
    if (scheme_.packed[side] || dots || tile.slots[summand_group] <= uncrowded_summands) return 1.0;
    const std::int64_t bytes = summand_bytes(nest_, side);
    if (bytes == 0 || bytes % crowding_bytes != 0) return 1.0;
    return prices_.crowding_factor * (by_column ? 1 : prices_.crowding_factor);
  };
  BlockCosts costs{
      term_cycles(scheme_, machine_), 0, load_cycles(side_b), machine_.vector_cycles(prices_.store),
      dots ? prices_.dot_run * tile.runs / tile.slots[summand_group] : prices_.summand};

  const auto split_stall = [&](bool misses) {
    return (misses ? prices_.split_miss : prices_.split_load) * vector_bytes / line_bytes;
  };

  // Each block of rows reads b again, in this tile or the next.
  const double widening = widening_of(scheme_.format);
  if (nest_.extent[row_group] > blocks_.best_height()) {
    const bool misses = !machine_.holds(
        Level::l1, tile.elements[side_b] * held_bytes_[side_b] / tile.slots[batch_group]);
    const double lines = scheme_.packed[side_b] ? 1 : 2;  // That a vector may lie in.
    if (misses) costs.b_load += lines * vector_bytes / widening * machine_.read_cycles(Level::l2);
    costs.b_load *= crowding(side_b);
    if (!scheme_.packed[side_b]) costs.column_stall = split_stall(misses) / widening;
  } else if (by_column && parts == 1 && nest_.extent[row_group] == 1 && !scheme_.packed[side_b] &&
             !machine_.holds(Level::l1, nest_.bytes(side_b))) {
    // It reads b only once, but unlike a dot or a sweep it does not align its loads. Complex
    // arithmetic hides that.
    costs.column_stall = split_stall(true) / widening;
  }
  costs.column_stall += widening_cycles(scheme_, machine_);
  if (dots && depth_of(scheme_.format) == 4)
    costs.column_stall += costs.multiply_add;  // The extra row.
  // A narrow line serves the next block of columns too, unless it has been crowded out by then.
  if (widening > 1) costs.column_stall += (crowding(side_b) - 1) * prices_.split_miss;
  if (nest_.has_a) {
    costs.a_load = by_column ? parts * prices_.load : a_vector_cycles() * crowding(side_a);
    if (by_column && !scheme_.packed[side_a] && summand_bytes(nest_, side_a) >= line_bytes &&
        !machine_.holds(Level::l1, nest_.bytes(side_a))) {
      costs.summand_stall = prices_.strided_summand * crowding(side_a);
    }
    // Each block of columns reads a's vectors again, after its own have passed through the cache.
    // A narrow b is the one that streams past, in this tile or the next.
    const double columns = scheme_.format != InputFormat::plain ? nest_.extent[column_group]
                                                                : tile.slots[column_group];
    if (!by_column && columns > blocks_.best_width()) {
      const double height = std::min<double>(tile.slots[row_group], blocks_.best_height());
      const bool misses = !machine_.holds(Level::l1, (height + blocks_.best_width() / widening) *
                                                         tile.slots[summand_group] * vector_bytes);
      if (misses) costs.a_load += vector_bytes * machine_.read_cycles(Level::l2);
      if (!scheme_.packed[side_a]) costs.summand_stall = height * split_stall(misses);
    }
  }

  const bool free_masks = machine_.kernels->free_masks;
  if (!scheme_.packed[side_c]) costs.finish = machine_.vector_cycles(prices_.unaligned_store);
  costs.finish += tile.masked_share * (free_masks ? (scheme_.packed[side_c] ? 0 : prices_.mask)
                                                  : prices_.masked_store - costs.finish);
  if (tile.straddles)
    costs.finish = prices_.straddling_store + (free_masks ? 0 : prices_.masked_store);
  if (dots) costs.finish = prices_.reduction;
  // Adding to c loads it, and then waits for that.
  if (tile.count[summand_group] > 1) costs.finish += 2 * load_cycles(side_c);
  if (!free_masks)
    costs.b_load += tile.masked_share * (widening > 1 ? 2 * prices_.masked_store : prices_.mask);

  const auto count = [&](Group group) { return static_cast<std::int64_t>(tile.slots[group]); };
  Blocks::Choice choice = blocks_.choose(count(row_group), count(column_group),
                                         tile.slots[summand_group], costs, prices_);
  // For a flipped a, each call first sums b, in so few chains that it waits on each.
  if (scheme_.depth == 4 && scheme_.converts[side_a]) {
    choice.cycles += tile.slots[column_group] * tile.slots[summand_group] *
                     std::max(costs.b_load, prices_.latency / blocks_.best_width());
  }
  return choice;
}

/// How often each element of a tensor comes into a tile. `a` is packed again for each tile of
/// columns: on Zen 3, packing it only once gained up to 5% at some sizes, and lost 20% at others.
double CostModel::visits(const Tile& tile, Side side) const {
  const bool one_pass = tile.count[summand_group] == 1;
  if (side == side_c) return scheme_.holds_c() ? 1 : tile.count[summand_group];
  if (side == side_a) return one_pass && tile.count[row_group] == 1 ? 1 : tile.count[column_group];
  if (one_pass && tile.count[column_group] * tile.count[batch_group] == 1) return 1;
  const bool shared_by_rows = !follows_output(nest_, machine_) && (one_pass || !scheme_.holds_c());
  return shared_by_rows ? 1 : tile.count[row_group];
}

double CostModel::memory_cycles(const Tile& tile, Side side) const {
  if (machine_.holds(Level::l1, nest_.footprint(side))) return 0;
  const double run = tile.run_bytes[side];
  const double tile_bytes = tile.elements[side] * nest_.element_bytes[side];
  if (side == side_c && scheme_.streaming == Streaming::from_registers &&
      tile.count[summand_group] == 1) {
    return nest_.bytes(side) * (prices_.streamed_byte + prices_.streamed_run / run);
  }
  if (side == side_c && scheme_.has_stream_buffer()) {
    // A line that a run only partly covers must be read after all.
    const double restart =
        writes_whole_lines(nest_, tile.chunks) ? prices_.move_run : prices_.main_run;
    return nest_.bytes(side) *
           (prices_.streamed_byte + prices_.stream_buffer_byte +
            (prices_.streamed_run + restart) / run + spill_cycles(tile, tile_bytes));
  }
  const double growth = scheme_.keeps(side) ? held_bytes_[side] / nest_.element_bytes[side] : 1;
  const auto pass = [&](double footprint) {
    const Level level = machine_.level_holding(growth * footprint);
    double cycles =
        side == side_c ? machine_.write_cycles(level, run) : machine_.read_cycles(level, run);
    if (tile.is_real && footprint > machine_.bytes(Level::l2)) {
      cycles *= std::max(
          1.0, std::min(streams_of(scheme_, side, tile.chunks, 1).pages / prices_.followed_streams,
                        prices_.lost_stream_factor));
    }
    return cycles * growth * nest_.bytes(side);
  };
  // Lookahead hides most of the wait behind arithmetic, if the tensor moves on at every tile.
  const bool moves_on = side != side_b || tile.count[row_group] == 1;
  const bool fetched_early =
      !tile.is_real || (moves_on && tile_bytes <= max_fetched_share * machine_.bytes(Level::l2));
  const double exposed =
      fetched_early ? (is_busy_ ? prices_.prefetched_share : 1)
                    : (scheme_.packed[side] && !scheme_.keeps(side) ? prices_.unfetched_factor : 1);
  const double first = exposed * pass(nest_.footprint(side));
  const double later = visits(tile, side) - 1;
  if (later == 0) return first;
  const double share = side == side_c ? tile.count[column_group] : 1;
  const double between = nest_.bytes(side) / (share * tile.count[batch_group]) + tile.packed_bytes;
  return first + std::min(exposed, side == side_c ? prefetched_c_share : 1) * later * pass(between);
}

/// For each byte of buffers that overflow L1, and so go to L2 and back.
double CostModel::spill_cycles(const Tile& tile, double buffer_bytes) const {
  if (!tile.is_real) return 0;
  return std::clamp(buffer_bytes / machine_.bytes(Level::l1) - spill_from, 0.0, 1.0) *
         (machine_.write_cycles(Level::l2) + machine_.read_cycles(Level::l2));
}

double CostModel::packing_cycles(const Tile& tile, Side side) const {
  // Kept tiles cost only their empty lanes, and a little, so that memory is not taken for nothing.
  if (scheme_.keeps(side)) {
    const Group lanes = scheme_.lane_group;
    const double filled =
        scheme_.has_lanes(side) ? tile.extent[lanes] / tile.slots[lanes] / scheme_.lanes : 1;
    return (keeping_factor / filled - 1) * memory_cycles(tile, side);
  }
  // Moves are priced for whole vectors, which a run that the tile cuts short does not fill.
  const bool is_cut =
      tile.run_bytes[side] < nest_.bytes(side) && tile.elements[side] < nest_.elements[side];
  const double shortness =
      is_cut ? std::min(1 + short_run_bytes / tile.run_bytes[side], max_short_run_factor) : 1;
  double elements = visits(tile, side);
  for (const Group group : all_groups)
    elements *= runs_through(group, side) ? nest_.extent[group] : 1;
  return std::min(elements, tile.tiles() * tile.elements[side]) *
         (scheme_.move_cycles[side] * shortness + prices_.move_call / tile.elements[side] +
          spill_cycles(tile, tile.packed_bytes) * held_bytes_[side]);
}

int CostModel::splits(const Tile& tile, double cycles) const {
  const double partial = nest_.elements[side_c] * held_bytes_[side_c];
  double most = std::min({planned_threads, tile.count[summand_group],
                          static_cast<double>(target_.partial_bytes) / partial});
  const double additions = nest_.extent[summand_group] /
                           (scheme_.sweeps ? scheme_.summands_per_pass() : double{max_additions});
  if (additions < machine_.threshold(additions_split_for_accuracy)) {
    if (!target_.shares(cycles)) return 1;
    double part =
        prices_.tile + prices_.kernel_call +
        partial * (machine_.write_cycles(Level::main) + machine_.read_cycles(Level::main));
    // Against a step of half the time, each part is added up whole and has its half mirrored.
    if (nest_.may_be_symmetric)
      part = 2 * part + nest_.elements[side_c] * mirror_cycles(nest_, machine_);
    const double tasks = std::clamp(max_idle_tasks * cycles / least_cycles_per_thread,
                                    planned_threads, enough_tasks);
    most = std::min({most, tasks / tile.output_tiles(), max_reduction_share * cycles / part});
  }
  return std::max(1, static_cast<int>(most));
}

/// What sharing among threads adds to the time, as a factor.
double CostModel::idleness(const Tile& tile, double cycles, double splits) const {
  const double tasks = tile.output_tiles() * splits;
  const double worth = cycles / (wakings_per_task * prices_.waking);
  const double idle_tasks = std::clamp(worth, 1.0, max_idle_tasks);
  const double factor = 1 + idle_tasks / (tasks + idle_tasks - 1);
  if (cycles < planned_threads * least_cycles_per_thread) return factor;
  // Tiles at an edge are smaller, so the busiest thread may get only whole ones.
  const double busiest =
      std::ceil(tasks / planned_threads) * std::ceil(tile.count[summand_group] / splits);
  const double balance = whole_tiles(tile) / planned_threads / busiest;
  return balance < least_balance ? imbalance_factor * factor : factor;
}

bool CostModel::fits(const Tile& tile) const {
  // Words that are partly empty take room as well.
  const auto held_elements = [&](Side side) {
    if (scheme_.depth == 1 || side == side_c) return tile.elements[side];
    return tile.elements[side] / tile.extent[summand_group] * tile.slots[summand_group] *
           scheme_.depth;
  };
  double buffers = 0;
  double largest = 0;
  for (const Side side : all_sides) {
    const double stored = held_elements(side) * nest_.element_bytes[side];
    const double bytes = scheme_.copies ? stored : held_elements(side) * held_bytes_[side];
    largest = std::max(largest, bytes);
    if (scheme_.packed[side]) buffers += bytes;
    if (side == side_c && scheme_.has_stream_buffer()) buffers += stored;
    if (!scheme_.converts[side]) continue;
    buffers += stored;
    if (scheme_.depth == 1 || side == side_c)
      buffers += tile.elements[side] * static_cast<double>(size_of(nest_.descriptors[side].via));
  }
  if (!is_legal_tile(scheme_, blocks_, tile.slots, buffers, target_)) return false;

  // The rest only prunes tiles that would crowd the caches.
  const double l2_bytes = machine_.bytes(Level::l2);
  if (scheme_.copies) return largest <= max_copied_share * l2_bytes;
  PerGroup<double> entries = tile.slots;
  if (scheme_.has_runs()) entries[scheme_.lane_group] = tile.runs;
  return largest <= max_tensor_share * l2_bytes && buffers <= max_buffers_share * l2_bytes &&
         std::ranges::max(entries) <= max_table_slots;
}

double CostModel::whole_tiles(const Tile& tile) const {
  return nest_.products() / (tile.extent[0] * tile.extent[1] * tile.extent[2] * tile.extent[3]);
}

/// One call serves all of a tile's batches, and the tile's price includes it.
double CostModel::all_kernel_cycles(const Tile& tile) const {
  return whole_tiles(tile) * tile.slots[batch_group] *
         (kernel_cycles(tile).cycles - prices_.kernel_call);
}

double CostModel::all_kernel_cycles(const Chunks& chunks) const {
  return all_kernel_cycles(measure(chunks));
}

double CostModel::total_cycles(const Tile& tile) const {
  double cycles = prices_.tile * tile.tiles();
  if (scheme_.copies) {
    const double shortness =
        short_run_bytes / tile.run_bytes[side_b] + short_run_bytes / tile.run_bytes[side_c];
    cycles += nest_.elements[side_c] * scheme_.move_cycles[side_c] *
              (tile.tiles() > 1 ? 1 + shortness : 1);
  } else {
    cycles += all_kernel_cycles(tile);
  }
  for (const Side side : all_sides) {
    if (nest_.elements[side] == 0) continue;
    cycles += memory_cycles(tile, side);
    if (scheme_.packed[side]) cycles += packing_cycles(tile, side);
  }
  return cycles;
}

double CostModel::untiled_cycles(const Chunks& whole) const {
  Tile tile = measure(whole);
  tile.is_real = false;
  return total_cycles(tile);
}

void CostModel::evaluate(Tiling& tiling) const {
  const Tile tile = measure(tiling.chunks);
  tiling.cycles = tiling.score = total_cycles(tile);
  tiling.tile_cycles = tiling.cycles / tile.tiles();
  tiling.splits = splits(tile, tiling.cycles);
  tiling.fits = fits(tile);
  if (target_.shares(tiling.cycles)) tiling.score *= idleness(tile, tiling.cycles, tiling.splits);
}

Blocks::Choice CostModel::kernel_cycles(const Chunks& chunks) const {
  return kernel_cycles(measure(chunks));
}

double CostModel::fetch_cycles(Side side) const {
  return scheme_.move_cycles[side] + nest_.element_bytes[side] * machine_.read_cycles(Level::main);
}

double CostModel::visits_worth_sharing(Side side, double step_cycles) const {
  const double bytes = nest_.elements[side] * held_bytes_[side];
  const Level level = machine_.holds(Level::l3, bytes) ? Level::l3 : Level::main;
  const double extra = bytes * (machine_.write_cycles(level) + machine_.read_cycles(level));
  return 1 + std::max(extra + prices_.joining, least_packing_share * step_cycles) /
                 (nest_.elements[side] * scheme_.move_cycles[side]);
}

double CostModel::delivery_cycles() const {
  return nest_.element_bytes[side_c] * (prices_.streamed_byte + prices_.stream_buffer_byte);
}

}  // namespace einloom::detail
