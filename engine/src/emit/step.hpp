#pragma once

// A step: loops over tiles, and for each shape of tile the moves and kernel calls that
// compute it. Running one takes no decisions.

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "choose/decision.hpp"
#include "emit/moves.hpp"

namespace einloom::detail {

struct TileLoop {
  std::int64_t count;
  PerSide<std::int64_t> stride;  ///< In bytes, from one tile to the next.

  /// If the last tile is cut short, its bit in the index of `Step::shapes`. Otherwise 0.
  std::uint32_t edge = 0;
  Group group = batch_group;

  /// What it adds to a tile's first row less its first column. 0 unless the step has a triangle.
  std::int64_t lead = 0;

  /// In bytes, from one packed tile of a and of b to the next, where threads share them.
  std::array<std::int64_t, 2> shared_stride{};
};

struct BlockCall {
  Microkernel kernel;
  BlockTables tables;

  /// In slots: the block, and where in the tile the call begins.
  int height;
  int width;
  std::int64_t first_row;
  std::int64_t first_column;
};

/// Lines are listed this many at a time, so a list needs room for as many more.
inline constexpr int lookahead_batch = 8;

/// The memory that a tile covers in one tensor. Empty unless it is fetched ahead.
struct TileLines {
  const std::int64_t* run_starts = nullptr;
  std::int64_t run_count = 0;
  std::int64_t run_bytes = 0;
  std::int64_t lines = 0;  ///< At most.
};

struct TileShape {
  std::span<BlockCall> calls;
  double cycles_per_sum = 0;  ///< In those calls.
  PerSide<TileLines> ahead;

  /// The first moves the whole panels and words, and any others the rest.
  PerSide<std::span<Move>> pack;

  /// Whether the moves leave gaps that are read, and so must be 0.
  PerSide<bool> clears{};

  /// From c's buffer to c; in a copy, from b to c.
  Move unpack;

  /// A streaming buffer stands in for c above. These fill it and empty it.
  Move fetch;
  Move deliver;
};

/// A tensor's packing buffer. Moves handle stored elements, which then convert once or twice.
struct Packing {
  bool used = false;
  std::size_t offset = 0;  ///< In the thread's scratch.
  std::int64_t elements = 0;
  std::int64_t stored_bytes = 0;  ///< Of those, before they convert.
  std::array<ConvertKernel, 2> load{};
  std::array<ConvertKernel, 2> store{};

  /// For bfloat16 pairs: notes the tile's least exponent in its last cache line.
  ConvertKernel note = nullptr;

  /// With this many threads or more, they first pack each tile once, for all to read.
  int shared_from_threads = INT32_MAX;
  std::int64_t tile_bytes = 0;
  std::int64_t tiles_per_k_block = 0;  ///< A k-block is the tiles at one place along the sum.

  /// Whether all k-blocks are packed ahead of any run. The threads then always share them.
  bool is_kept = false;
};

/// If a and b are one tensor, only the elements of c whose column is at least their row need be
/// computed, and the rest are mirrored.
struct Triangle {
  std::int64_t side;
  std::int64_t tile_columns;
  std::int64_t columns_per_slot;

  // Of c. Strides are in bytes.
  std::int64_t row_stride;
  std::int64_t column_stride;
  int element_bytes;
  bool conjugates;
  std::vector<TileLoop> batches;
};

struct Step {
  Strategy strategy = Strategy::unary;
  InputFormat format = InputFormat::plain;
  bool on_matrix_unit = false;

  /// Whether the kernels' a and b are the nest's b and a. All below is in the kernels' terms.
  bool swaps = false;
  bool copies = false;
  PerSide<bool> conjugated{};
  PerSide<std::int64_t> origin{};  ///< In bytes.

  /// Innermost first.
  std::vector<TileLoop> output_loops;
  std::vector<TileLoop> sum_loops;
  std::int64_t output_tiles = 1;
  std::int64_t sum_tiles = 1;

  /// This many output tiles in a row use the same tiles of b, which a thread then packs once.
  std::int64_t sharing_b = 1;

  /// Packing a tile of b takes as long as computing this many tiles.
  double b_packing_tiles = 0;

  /// With more than 1, part i of the sum goes to a dense partial result at c + i * split_bytes.
  int splits = 1;
  std::int64_t split_bytes = 0;

  /// Shared tiles are packed, and then used, in rounds of this many sum tiles.
  std::int64_t k_blocks_per_round = 0;
  std::unique_ptr<Triangle> triangle;

  std::vector<TileShape> shapes;
  PerSide<Packing> packing;
  std::array<std::size_t, 2> conversion_offsets{};

  /// Whether kernels may write c past the caches, if it starts on a cache line.
  bool streams_registers = false;

  /// Null unless the step has a streaming buffer: what to run `deliver` with when that pays.
  MoveKernel stream_kernel = nullptr;
  std::size_t stream_buffer_offset = 0;
  std::int64_t middle_of_c = 0;  ///< The offset of an element far from both ends.

  std::size_t lookahead_offset = 0;
  bool looks_ahead = false;
  bool can_fetch_for_others = false;
  Level prefetch_level = Level::l2;
  std::size_t scratch_bytes = 0;
  TableStore tables;

  double cycles = 0;
  bool parallel = false;

  /// Whether it is right for any alpha and beta, for real ones, or only if it assigns.
  enum class Scalings : std::uint8_t { any, real, none } scalings = Scalings::any;

  /// For `explain`.
  PerGroup<double> extent{};
  PerGroup<double> tile{};
  double bytes = 0;
  double flops_per_product = 0;

  /// Each writes elements that no other does, and needs nothing from another.
  std::int64_t tasks() const { return output_tiles * splits; }

  /// Of the tiles of a or b that are kept.
  std::int64_t constant_bytes(Side side) const {
    const Packing& tiles = packing[side];
    return tiles.is_kept ? sum_tiles * tiles.tiles_per_k_block * tiles.tile_bytes : 0;
  }

  std::size_t memory_bytes() const {
    return sizeof(Step) + tables.bytes() + shapes.size() * sizeof(TileShape);
  }
};

/// Carries out the decision that was made for this nest and target.
Step emit_step(const Nest& nest, const Decision& decision, const Target& target);

TileLines lines_of(const Nest& nest, Side side, const Chunks& chunks, TableStore& store);

/// Has a step that can ask, as it runs, for about this many lines of a list that it is given.
void fetch_for_others(Step& step, double lines);

/// The nest that adds up a split step's partial results, as its b, into the c of `nest`.
Nest reduction_of(const Nest& nest, const Step& step);

}  // namespace einloom::detail
