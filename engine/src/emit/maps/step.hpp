#pragma once

// A map as it runs: loops over tiles, and lists of kernels to call on each.

#include "choose/maps/nest.hpp"
#include "choose/target.hpp"
#include "emit/moves.hpp"
#include "emit/step.hpp"
#include "kernels/maps/links.hpp"

namespace einloom::detail {

struct Instruction : MapChain {
  /// A link and a sum of rows broadcast for themselves.
  enum class Role : std::uint8_t { other, splat, link, sum_of_rows };
  Role role = Role::other;
  Op op = Op::load;  ///< Of a link.

  /// Without lanes it works on a splat, and without rows on one row.
  Variation shape = {};
  bool is_guarded = false;

  /// For a conversion.
  ConvertKernel convert = nullptr;

  /// For a move: one for a whole tile of these extents, then with fewer lanes, rows, and both.
  Move* moves = nullptr;
  std::int64_t whole_count = 0;
  std::int64_t whole_rows = 0;
};

using Instructions = std::vector<Instruction>;

/// A reduction first goes into *running* results, in the map's type. A long one moves those into
/// *wide* ones now and then, so that its error grows slowly.
struct MapRoutine {
  /// For each tile. Those that the most loops leave as they are come first.
  Instructions body = {};

  /// By the outermost loop that has just moved: the first of those that must run.
  std::vector<int> starts = {};

  // These work on the result's tile.
  std::array<Instructions, 2> widen = {};  ///< The first time, and later.
  Instructions join_parts = {};            ///< Of a split reduction.
  Instructions finish = {};

  /// Where each pointer after the tensors' points: to a table, or else into the scratch. The first
  /// is the walk's `Lookahead`.
  struct Pointer {
    std::size_t offset = 0;
    const std::byte* table = nullptr;
  };
  std::vector<Pointer> pointers = {};
  int wide = -1;
  int other_wide = -1;
};

struct MapStep {
  struct Loop {
    std::int64_t count;

    /// In bytes, by tensor: one step, and one step as all the inner loops start again.
    std::vector<std::int64_t> stride;
    std::vector<std::int64_t> jump = {};
  };
  std::vector<Loop> loops;
  int tensor_count = 0;

  /// The elements of a side of the tile, and at the end of its loop, if it has one.
  struct Side {
    int loop = -1;
    std::int64_t whole = 1;
    std::int64_t edge = 1;
    bool is_reduced = false;
  };
  Side lanes;
  Side rows;

  /// The tensors that come from afar, whose next tiles are asked for meanwhile.
  struct Fetched {
    int tensor;
    TileLines lines;
  };
  std::vector<Fetched> fetched = {};
  std::size_t line_list = 0;  ///< In the scratch.

  /// The tiles are numbered with the reduced loops innermost.
  std::int64_t reduced_tiles = 1;
  std::int64_t kept_tiles = 1;

  /// The tiles that go into the running results at a time, if there are wide ones.
  std::int64_t block_tiles = 0;

  /// A task is so many kept tiles, or else one of so many parts of one's reduction.
  std::int64_t tiles_per_task = 1;
  std::int64_t splits = 1;
  std::int64_t part_bytes = 0;

  /// One that assigns the result and one that joins in its old value, as far as they are needed.
  std::array<MapRoutine, 2> routines = {};

  double cycles = 0;
  bool parallel = false;
  std::size_t scratch_bytes = 0;
  TableStore tables = {};

  bool reduces() const { return lanes.is_reduced || rows.is_reduced; }
  std::int64_t tasks() const { return divide_up(kept_tiles, tiles_per_task) * splits; }
  std::size_t memory_bytes() const;
};

MapStep emit_map(const MapNest& nest, const MapTile& tile, bool assigns, bool adds,
                 const Target& target);

}  // namespace einloom::detail
