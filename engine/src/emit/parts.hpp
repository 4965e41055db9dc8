#pragma once

// The parts that `emit_step` builds a step from, each in a file of its own.

#include "choose/buffers.hpp"
#include "emit/step.hpp"

namespace einloom::detail {

/// A step cut into tiles. Tiles at an edge are cut short, and a shape has a bit for each such edge.
class TileGrid {
 public:
  /// Adds the loops over the tiles to `step`.
  TileGrid(const Scheme& scheme, const Chunks& full, const Machine& machine, Step& step);

  const Chunks& full() const { return full_; }
  std::uint32_t shape_count() const { return next_edge_; }
  Chunks chunks_of(std::uint32_t shape) const;

  /// The first shape that is the same as this one in a group, or in a tensor.
  std::uint32_t first_alike(Group group, std::uint32_t shape) const;
  std::uint32_t first_alike(Side side, std::uint32_t shape) const;

 private:
  void add_loop(int index, Step& step);

  const Nest& nest_;
  const Chunks& full_;
  PerAxis<std::uint32_t> edges_;
  PerGroup<std::uint32_t> group_edges_{};
  std::uint32_t next_edge_ = 1;
};

/// Takes bytes of each thread's scratch, and returns their offset.
std::size_t reserve_scratch(Step& step, std::size_t bytes);

/// Adds the packing buffers with their conversions, and what streaming needs.
void add_buffers(const Scheme& scheme, const Chunks& full, const KernelSet& kernels, Step& step);

/// Lets threads share packed tiles, where that could pay.
void add_shared_packing(const Scheme& scheme, const Target& target, Step& step);

/// Adds the triangle, if c may be symmetric and mirroring takes less than computing.
void add_triangle(const Scheme& scheme, const Chunks& full, const Target& target, Step& step);

/// Adds the moves and kernel calls of each shape of tile.
void add_shapes(const Scheme& scheme, const TileGrid& grid, const Target& target, Step& step);

/// Adds the fetching of each tile during the work on the one before.
void add_lookahead(const Scheme& scheme, const TileGrid& grid, const Target& target, Step& step);

}  // namespace einloom::detail
