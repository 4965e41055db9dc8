#include "choose/tiling.hpp"

namespace einloom::detail {
namespace {

// The search's effort, fitted on Zen 5. A trial takes some 500 cycles, and all must stay a small
// part of the work.
constexpr double cycles_per_trial = 1e5;
constexpr double cycles_worth_doubling = 2e6;   // Below this, tiles grow fourfold
constexpr double least_good_tile_cycles = 600;  // while they are too small to be the best.
constexpr int patience = 2;                     // Doublings in a row that may gain nothing.
constexpr double growth_gain = 0.994;           // A larger tile must cost less than this share,
constexpr double trade_gain = 0.98;             // and so must a round of trades.

// Fitted on Zen 5: a step of so many times L1 is left as one tile, even if it packs.
constexpr double whole_first_share = 2;

// Even parts, by design.
constexpr double chunk_tolerance = 1.25;  // Over what is wanted, to save a part or fill the last.
constexpr std::int64_t max_divisor_sought = 32;  // From a quarter under to a half over.
constexpr std::int64_t block_shortfall = 2;      // A chunk so near a whole block becomes one.

/// What a chunk should be a multiple of, so that blocks come out whole.
std::int64_t grain(const Scheme& scheme, const Blocks& blocks, int index, std::int64_t wanted) {
  const Group group = scheme.nest->axes[index].group;
  std::int64_t block = 1;
  if (group == row_group) block = blocks.best_height();
  if (group == column_group) block = blocks.best_width();
  if (group == summand_group && scheme.sweeps) block = scheme.summands_per_pass();
  if (scheme.on_matrix_unit && group == row_group) block = std::int64_t{2} * scheme.lanes;
  if (index == scheme.deep_axis)
    return std::int64_t{scheme.depth} * (scheme.on_matrix_unit ? scheme.lanes : 1);
  if (group != scheme.lane_group) return wanted + block_shortfall >= block ? block : 1;
  if (index != scheme.lane_axes[0]) return 1;
  return wanted >= block * scheme.lanes ? block * scheme.lanes : scheme.lanes;
}

/// About `wanted`, in even parts.
std::int64_t even_chunk(std::int64_t extent, std::int64_t wanted, std::int64_t grain) {
  wanted = round_up(wanted, grain);
  if (static_cast<double>(extent) <= chunk_tolerance * static_cast<double>(wanted)) return extent;
  const std::int64_t parts = divide_up(extent, wanted);
  if (grain == 1 && wanted <= max_divisor_sought) {
    for (std::int64_t chunk = wanted - wanted / 4; chunk <= wanted + wanted / 2; ++chunk) {
      if (extent % chunk == 0) return chunk;
    }
  }
  const std::int64_t chunk = round_up(divide_up(extent, parts), grain);
  // The grain may leave the last part mostly empty, as 16 rows in two parts of 12.
  const bool is_even =
      static_cast<double>(round_up(extent, chunk)) <= chunk_tolerance * static_cast<double>(extent);
  return std::min(extent,
                  is_even || parts < 2 ? chunk : round_up(divide_up(extent, parts - 1), grain));
}

/// The side along the lanes has one vector more.
Tiling fixed_tiling(const Scheme& scheme, const CostModel& model, std::int64_t side) {
  const Nest& nest = *scheme.nest;
  Tiling tiling{{nest.axes.size(), 1}};
  for (int index = 0; index < nest.axes.size(); ++index) {
    const std::int64_t extent = nest.axes[index].extent;
    const bool leads = !scheme.lane_axes.empty() && index == scheme.lane_axes[0];
    tiling.chunks[index] = std::min(extent, side + (leads ? scheme.lanes : 0));
    model.evaluate(tiling);
    if (!tiling.fits || ragged_axes(nest, tiling.chunks) > max_ragged_axes)
      tiling.chunks[index] = 1;
  }
  model.evaluate(tiling);
  return tiling;
}

/// Register blocks do, and a few rows that a widened matrix streams past.
bool gains_by_depth(const Scheme& scheme) {
  return !scheme.has_runs() || (!scheme.sweeps && scheme.format != InputFormat::plain);
}

/// A tile of one group alone, with at most `room` elements.
Chunks held_chunks(const Scheme& scheme, Group group, std::int64_t room) {
  const Nest& nest = *scheme.nest;
  Chunks chunks(nest.axes.size(), 1);
  for (int index = 0; index < nest.axes.size(); ++index) {
    const Axis& axis = nest.axes[index];
    if (axis.group != group) continue;
    chunks[index] =
        axis.extent <= room
            ? axis.extent
            : std::min(room, round_up(divide_up(axis.extent, divide_up(axis.extent, room)),
                                      std::int64_t{scheme.depth} *
                                          (scheme.on_matrix_unit ? scheme.lanes : 1)));
    room /= chunks[index];
  }
  return chunks;
}

Tiling grown(Tiling current, const Scheme& scheme, const CostModel& model) {
  const Nest& nest = *scheme.nest;
  Tiling chosen = current;
  // Blocks and vectors make the cost bumpy, so a few doublings that gain nothing are no end yet.
  for (int fruitless = 0; fruitless < patience;) {
    Tiling best;
    Tiling trial = current;
    const int growth =
        current.tile_cycles < least_good_tile_cycles && current.cycles < cycles_worth_doubling ? 4
                                                                                               : 2;
    for (int index = 0; index < nest.axes.size(); ++index) {
      const std::int64_t extent = nest.axes[index].extent;
      const std::int64_t chunk = current.chunks[index];
      if (chunk == extent) continue;
      const std::int64_t wanted = growth * chunk;
      trial.chunks[index] =
          even_chunk(extent, wanted, grain(scheme, model.blocks(), index, wanted));
      if (trial.chunks[index] <= chunk) trial.chunks[index] = std::min(extent, wanted);
      if (extent % trial.chunks[index] == 0 || ragged_axes(nest, trial.chunks) <= max_ragged_axes) {
        model.evaluate(trial);
        if (trial.fits && (best.chunks.empty() || trial.score < best.score)) best = trial;
      }
      trial.chunks[index] = chunk;
    }
    if (best.chunks.empty()) break;
    current = best;
    ++fruitless;
    if (current.score < growth_gain * chosen.score) {
      chosen = current;
      fruitless = 0;
    }
  }
  return chosen;
}

/// Growth never takes a doubling back, so this trades one axis for another while that gains.
Tiling traded(Tiling best, const Scheme& scheme, const CostModel& model) {
  const Nest& nest = *scheme.nest;
  const int axes = nest.axes.size();
  const auto near = [&](int index, std::int64_t wanted) {
    return even_chunk(nest.axes[index].extent, wanted,
                      grain(scheme, model.blocks(), index, wanted));
  };
  double trials = best.cycles / cycles_per_trial;
  while (trials > axes * axes) {
    trials -= axes * axes;
    const Tiling start = best;
    for (int shrunk = 0; shrunk < axes; ++shrunk) {
      if (start.chunks[shrunk] == 1) continue;
      for (int other = 0; other < axes; ++other) {
        Tiling trial = start;
        trial.chunks[other] = near(other, 2 * start.chunks[other]);
        trial.chunks[shrunk] = near(shrunk, start.chunks[shrunk] / 2);
        if (ragged_axes(nest, trial.chunks) > max_ragged_axes) continue;
        model.evaluate(trial);
        if (trial.fits && trial.score < best.score) best = trial;
      }
    }
    if (best.score > trade_gain * start.score) return start;
  }
  return best;
}

}  // namespace

Tiling choose_tiling(const Scheme& scheme, const Target& target) {
  const Nest& nest = *scheme.nest;
  const CostModel model(scheme, target);
  if (const int side = target.machine.policies.tile_side; side > 0)
    return fixed_tiling(scheme, model, side);

  Tiling current{whole_extents(nest)};
  if (scheme.packed == PerSide<bool>{} ||
      nest.bytes() <= whole_first_share * target.machine.bytes(Level::l1)) {
    model.evaluate(current);
    if (current.fits && current.score == current.cycles) return current;
  }

  current.chunks = {nest.axes.size(), 1};
  model.evaluate(current);
  Tiling best = grown(current, scheme, model);
  // Holding a whole group, or all of a sum that it can, saves passes over a tensor: a gain that no
  // one doubling shows.
  for (const Group group : {row_group, summand_group}) {
    const bool is_whole =
        group == row_group || nest.extent[group] <= static_cast<double>(scheme.longest_sum());
    if (best.cycles < cycles_per_trial || !(is_whole || gains_by_depth(scheme))) continue;
    current.chunks = held_chunks(
        scheme, group,
        is_whole ? INT64_MAX
                 : scheme.longest_sum() * (scheme.lane_group == group ? scheme.lanes : 1));
    if (std::ranges::equal(current.chunks, best.chunks, std::less_equal())) continue;
    model.evaluate(current);
    if (!current.fits) continue;
    const Tiling other = grown(current, scheme, model);
    if (other.score < best.score) best = other;
  }
  return traded(best, scheme, model);
}

int ragged_axes(const Nest& nest, const Chunks& chunks) {
  int count = 0;
  for (int index = 0; index < chunks.size(); ++index) {
    count += nest.axes[index].extent % chunks[index] != 0 ? 1 : 0;
  }
  return count;
}

}  // namespace einloom::detail
