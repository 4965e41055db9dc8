#pragma once

#include <numeric>

#include "emit/indexed/step.hpp"
#include "plan/place.hpp"

namespace einloom::detail {

/// The tables of a step's inner tiles, filled and grouped once from index arrays that are
/// constants. A table that repeats the one before it is stored once.
struct KeptTables {
  struct Tile {
    /// Where its own start in `places` and in `run_ends`.
    std::size_t first_place = 0;
    std::size_t first_run_end = 0;
    std::int64_t runs = 0;
    Interval written = {};
    bool is_grouped = false;
  };
  std::vector<Tile> tiles = {};

  /// From one piece's tiles to the next one's, by loop of the subtree.
  PerAxis<std::int64_t> tiles_apart = {};

  /// By factor. And by tile and then by factor, where its own start.
  std::vector<std::vector<std::int32_t>> offsets = {};
  std::vector<std::size_t> first_offsets = {};

  /// For each run of entries with one offset in the result.
  std::vector<std::int64_t> places = {};
  std::vector<std::int32_t> run_ends = {};

  /// As the step's.
  std::vector<std::int32_t> adjacent = {};

  std::int64_t first_tile_of(const PerAxis<std::int64_t>& indices) const {
    return std::inner_product(indices.begin(), indices.end(), tiles_apart.begin(), std::int64_t{0});
  }
};

struct PlacedIndexed {
  IndexedStep step;

  /// Which of its subtree's targets it adds to, if pieces may have places in common.
  int target = -1;

  double elements = 0;  ///< For `explain`.

  std::optional<KeptTables> kept = {};
};

/// A tensor that several pieces scatter to. It is dense.
struct ScatterTarget {
  Place place;
  std::int64_t bytes;
};

/// How threads share a scatter. Some partial results in a row make a *block*, which is one task.
/// A block adds to the target itself, except within the bytes that earlier blocks span: there it
/// has a copy of its own, and the copies are added in their order at the end. So sorted indices
/// copy a row for each block, and a banded mesh its borders.
struct Partition {
  std::int64_t partials_in_a_block = 1;

  /// Of a target's bytes, and where that lies among the copies.
  struct Copy {
    std::int64_t begin;
    std::int64_t end;
    std::int64_t at;
  };

  /// By block, and then by target.
  std::vector<Copy> copies = {};
  std::int64_t bytes = 0;
};

struct PlannedScatters {
  std::vector<ScatterTarget> targets = {};

  /// The room for copies, and how much of it costs too little to matter.
  Place copies = {};
  std::int64_t room_bytes = 0;
  std::int64_t cheap_bytes = 0;

  /// If the index arrays are constants, once they have been looked at.
  std::optional<Partition> known = {};
};

}  // namespace einloom::detail
