#pragma once

// A scheme says how a step meets the kernels: which axes fill the vector lanes, and which tensors
// go through a packing buffer. All strategies are schemes of the one tile pipeline.

#include "choose/nest.hpp"
#include "choose/target.hpp"

namespace einloom::detail {

/// How a c that is too large for the caches is written past them.
enum class Streaming : std::uint8_t {
  never,
  from_registers,      ///< Kernels' vectors make up whole cache lines of c.
  from_stream_buffer,  ///< Each tile is first gathered in a buffer, in c's own order.
};

/// To one accumulator. Fitted on Zen 5.
inline constexpr std::int64_t max_additions = 512;

/// What tells a scheme from the others of its step.
struct SchemeChoice {
  bool swaps;  ///< Whether the kernels' a and b are the nest's b and a.
  Group lane_group;
  PerSide<bool> packed;

  /// Whether a vector may span two runs of c, so that short runs leave no lane empty.
  bool straddles = false;

  /// Whether kernels pass along whole runs of c, and keep no register block.
  bool sweeps = false;

  /// No arithmetic: one move from b to c.
  bool copies = false;

  InputFormat format = InputFormat::plain;

  /// Whether the words go to the CPU's matrix unit, such as AMX, and not to its vector unit.
  bool on_matrix_unit = false;

  /// Cycles to pack or unpack each element; see `price_moves`.
  PerSide<double> move_cycles{};
};

/// A choice, and what follows from it on a nest whose a and b are the kernels'.
struct Scheme : SchemeChoice {
  Scheme(const SchemeChoice& choice, const Nest& oriented, const Target& target);

  const Nest* nest;
  Streaming streaming = Streaming::never;

  /// The lane group's axes, innermost first.
  AxisList lane_axes;

  /// How many of those are contiguous in every tensor that is used where it lies.
  int contiguous_axes = 0;

  /// Elements in a vector.
  int lanes = 1;

  /// The vectors across the best register block.
  int panel_vectors = 1;

  /// The summands that packing interleaves into each lane, and if several, the axis that they lie
  /// along.
  int depth = 1;
  int deep_axis = -1;

  /// Of each tensor as the kernels see it: an element, or a word of them.
  PerSide<int> unit_bytes{};
  PerSide<bool> converts{};

  /// The kernels' steps along a chunk of an axis outside the lanes.
  std::int64_t units(int axis, std::int64_t chunk) const {
    return axis == deep_axis ? divide_up(chunk, depth) : chunk;
  }

  bool has_lanes(Side side) const {
    return runs_through(lane_group, side) && (side != side_a || nest->has_a);
  }

  /// Whether the lane group's slots are whole runs, not vectors.
  bool has_runs() const { return sweeps || lane_group == summand_group; }

  /// The most summands that one accumulator takes. Integers do not round, so words count as one.
  std::int64_t longest_sum() const {
    if (on_matrix_unit) return 4 * max_additions;  // Each instruction sums its own words first.
    return max_additions * (format == InputFormat::bfloat16_pairs ? 1 : depth);
  }

  /// In a sweep.
  int summands_per_pass() const;

  /// Whether all its tiles are packed ahead of any run, and kept.
  bool keeps(Side side) const { return packed[side] && nest->descriptors[side].is_constant; }

  /// Whether a tile of c stays in a buffer until its sum is done.
  bool holds_c() const { return packed[side_c] || has_stream_buffer(); }
  bool has_stream_buffer() const { return streaming == Streaming::from_stream_buffer; }

  /// Whether all the tensors that vectors run through are packed.
  bool packs_all_lanes() const {
    return std::ranges::all_of(all_sides, [&](Side s) { return packed[s] || !has_lanes(s); });
  }
};

Strategy strategy_of(const Scheme& scheme);

/// Whether there are kernels for a choice's lanes and input format that sweep, or else that keep a
/// block.
bool has_kernels(const Nest& oriented, const SchemeChoice& choice, bool sweeps);

/// The kernel of this scheme with the given block.
BlockShape block_shape(const Scheme& scheme, int rows, int columns);

Chunks whole_extents(const Nest& nest);

/// How a tile's lane group breaks into runs that are contiguous wherever vectors touch them.
struct LaneRuns {
  int axes;  ///< The leading lane axes that make one run.
  std::int64_t length;
  std::int64_t count;
};

LaneRuns lane_runs(const Scheme& scheme, const Chunks& chunks);

/// Whether vectors do span runs in a tile with these runs: never more than two.
bool spans_runs(const Scheme& scheme, const LaneRuns& runs);

}  // namespace einloom::detail
