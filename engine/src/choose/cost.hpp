#pragma once

// The fine model: cycles on one core for a scheme and a tile, from the machine's prices.

#include "choose/blocks.hpp"
#include "choose/scheme.hpp"

namespace einloom::detail {

/// A tile, and what follows from it.
struct Tiling {
  Chunks chunks;
  double cycles = 0;
  double tile_cycles = 0;

  /// `cycles`, raised if there are too few tasks to keep threads busy.
  double score = 0;

  /// False if the tile is too large for the caches, the buffers or the tables.
  bool fits = true;

  /// The parts that a long sum is cut into, each with its own partial result.
  int splits = 1;
};

class CostModel {
 public:
  CostModel(const Scheme& scheme, const Target& target);

  /// Fills in the rest from `tiling.chunks`.
  void evaluate(Tiling& tiling) const;

  /// A figure for the `whole` step as one tile, as if a well-chosen tile will stream well.
  double untiled_cycles(const Chunks& whole) const;

  /// The best blocks for a tile of `chunks`, and their cycles for each batch.
  Blocks::Choice kernel_cycles(const Chunks& chunks) const;

  /// In the kernels, over all such tiles.
  double all_kernel_cycles(const Chunks& chunks) const;

  /// For each element: packing a tensor that is far away, and emptying the streaming buffer.
  double fetch_cycles(Side side) const;
  double delivery_cycles() const;

  /// How often a tensor must be packed for it to pay that threads pack it once, and share that.
  double visits_worth_sharing(Side side, double step_cycles) const;

  const Blocks& blocks() const { return blocks_; }

 private:
  struct Tile;

  Tile measure(const Chunks& chunks) const;
  double total_cycles(const Tile& tile) const;
  Blocks::Choice kernel_cycles(const Tile& tile) const;
  double sweep_cycles(const Tile& tile) const;
  double matrix_cycles(const Tile& tile) const;
  double all_kernel_cycles(const Tile& tile) const;
  double load_cycles(Side side) const;
  double a_vector_cycles() const;
  double memory_cycles(const Tile& tile, Side side) const;
  double packing_cycles(const Tile& tile, Side side) const;
  double spill_cycles(const Tile& tile, double buffer_bytes) const;
  double whole_tiles(const Tile& tile) const;
  double idleness(const Tile& tile, double cycles, double splits) const;
  double visits(const Tile& tile, Side side) const;
  int splits(const Tile& tile, double cycles) const;
  bool fits(const Tile& tile) const;

  const Scheme& scheme_;
  const Nest& nest_;
  const Target& target_;
  const Machine& machine_;
  const Prices& prices_;
  const Blocks& blocks_;
  bool is_busy_;
  PerSide<double> held_bytes_;  ///< For each element, as the kernels see it.
};

}  // namespace einloom::detail
