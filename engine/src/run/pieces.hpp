#pragma once

// Where the pieces of a sliced subtree lie.

#include "plan/planned.hpp"

namespace einloom::detail {

/// Counts through a subtree's kept loops, and through its summed ones.
using Piece = std::array<std::int64_t, 2>;

inline PerAxis<std::int64_t> indices_of(const PlannedSubtree& subtree, Piece piece) {
  PerAxis<std::int64_t> indices;
  for (const PlannedSubtree::Loop& loop : subtree.loops) {
    std::int64_t& rest = piece[loop.summed ? 1 : 0];
    indices.push_back(rest % loop.count);
    rest /= loop.count;
  }
  return indices;
}

inline bool is_at_edge(const PlannedSubtree& subtree, const PerAxis<std::int64_t>& indices) {
  return !subtree.edge_steps.empty() && indices[0] + 1 == subtree.loops[0].count;
}

inline const std::vector<PlacedStep>& steps_at(const PlannedSubtree& subtree,
                                               const PerAxis<std::int64_t>& indices) {
  return is_at_edge(subtree, indices) ? subtree.edge_steps : subtree.steps;
}

/// The first of the summed pieces that go to a partial result.
inline std::int64_t first_piece_of(const PlannedSubtree& subtree, std::int64_t partial) {
  return subtree.summed_pieces * partial / subtree.partials;
}

inline PerSide<std::int64_t> offsets_of(const PlacedStep& placed,
                                        const PerAxis<std::int64_t>& indices) {
  PerSide<std::int64_t> offsets{};
  for (int loop = 0; loop < indices.size(); ++loop) {
    for (const Side side : all_sides)
      offsets[side] += indices[loop] * placed.piece_strides[loop][side];
  }
  return offsets;
}

inline std::int64_t offset_of(const PlacedInput& input, const PerAxis<std::int64_t>& indices) {
  std::int64_t offset = 0;
  for (int loop = 0; loop < indices.size(); ++loop)
    offset += indices[loop] * input.piece_strides[loop];
  return offset;
}

}  // namespace einloom::detail
