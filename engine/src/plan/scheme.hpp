#pragma once

// A scheme says how a step meets the kernels: which axes fill the vector lanes, and which tensors
// go through a packing buffer. All strategies are schemes of the one tile pipeline.

#include <optional>

#include "plan/moves.hpp"
#include "plan/nest.hpp"
#include "plan/strategy.hpp"
#include "plan/target.hpp"

namespace einloom::detail {

/// A tile's extent along each axis.
using Chunks = PerAxis<std::int64_t>;

/// How a c that is too large for the caches is written past them.
enum class Streaming : std::uint8_t {
  never,
  from_registers,  ///< Kernels' vectors make up whole cache lines of c.
  from_outbox,     ///< Each tile is first gathered in a buffer, in c's own order.
};

struct Scheme {
  const Nest* nest = nullptr;
  Group lane_group = column_group;
  PerSide<bool> packed{};

  /// No arithmetic: one move from b to c.
  bool copies = false;

  /// Whether a vector may span two runs of c, so that short runs leave no lane empty.
  bool straddles = false;

  Streaming streaming = Streaming::never;

  /// The lane group's axes, innermost first.
  AxisList lane_axes;

  /// How many of those are contiguous in every tensor that is used where it lies.
  int contiguous_axes = 0;

  /// Elements in a vector.
  int lanes = 1;

  /// The vectors across the best register block.
  int panel_vectors = 1;

  /// Cycles to pack or unpack each element; see `price_moves`.
  PerSide<double> move_cycles{};

  bool has_lanes(Side side) const {
    return runs_through(lane_group, side) && (side != side_a || nest->has_a);
  }

  /// Whether a tile of c stays in a buffer until its sum is done.
  bool holds_c() const { return packed[side_c] || has_outbox(); }
  bool has_outbox() const { return streaming == Streaming::from_outbox; }

  /// Whether all the tensors that vectors run through are packed.
  bool packs_all_lanes() const {
    return std::ranges::all_of(all_sides, [&](Side s) { return packed[s] || !has_lanes(s); });
  }
};

Scheme make_scheme(const Nest& nest, Group lane_group, PerSide<bool> packed,
                   const KernelSet& kernels);

Strategy strategy_of(const Scheme& scheme);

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

/// A packing buffer, in elements.
struct Buffer {
  PerAxis<std::int64_t> stride;
  std::int64_t elements = 1;

  /// Long rows of lanes are cut into panels, stored one after another, so that a kernel reads
  /// adjacent memory. Each panel takes `count` indices of `axis`, and `width` elements of a row.
  struct Panels {
    int axis = -1;
    std::int64_t count = 0;
    std::int64_t width = 0;
    std::int64_t stride = 0;
  } panels = {};
};

/// The buffer for a tile of `chunks`, which may fall short of the `full` tile at an edge. Only the
/// lane axes' strides depend on that, so the other groups' tables serve for every tile.
Buffer lay_out_buffer(const Scheme& scheme, Side side, const Chunks& full, const Chunks& chunks);

/// The buffer that a streaming scheme gathers a tile of c in.
Buffer lay_out_outbox(const Nest& nest, const Chunks& full);

/// The move between a tile and its buffer.
Box buffer_box(const Nest& nest, Side side, const Chunks& chunks, const Buffer& buffer,
               bool unpacks);

/// The moves into a buffer with panels: one for the whole panels, and one for any rest.
std::array<std::optional<Box>, 2> panel_boxes(const Nest& nest, Side side, const Chunks& chunks,
                                              const Buffer& buffer);

/// The move of a scheme that copies.
Box copy_box(const Nest& nest, const Chunks& chunks);

/// Sets `move_cycles` for tiles like this one.
void price_moves(Scheme& scheme, const Chunks& chunks, const KernelSet& kernels);

}  // namespace einloom::detail
