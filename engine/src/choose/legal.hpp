#pragma once

// What a scheme and a tile must meet for a step to be right, and to keep within its memory. Nothing
// here reads a price or a cache. The rest of choose/ picks among these, and can cost only time.

#include "choose/blocks.hpp"
#include "choose/scheme.hpp"

namespace einloom::detail {

/// Any group may fill the lanes, in a nest whose a and b are the kernels'. Only some take an input
/// format.
constexpr bool can_format(Group lane_group) { return lane_group != batch_group; }

/// The schemes that share a lane group and an input format.
struct SchemeRange {
  bool can_keep_block;
  bool can_sweep;
  PerSide<bool> must_pack;
  PerSide<bool> can_pack;

  bool allows(const PerSide<bool>& packed) const {
    return std::ranges::all_of(all_sides,
                               [&](Side s) { return packed[s] ? can_pack[s] : !must_pack[s]; });
  }
};

SchemeRange legal_schemes(const Nest& oriented, const SchemeChoice& choice,
                          const KernelSet& kernels);

/// Whether a scheme that keeps a block may have vectors that span two runs of c.
constexpr bool can_straddle(const SchemeChoice& choice) {
  return choice.lane_group == column_group && choice.packed[side_b] && !choice.packed[side_c];
}

/// `slots` are a tile's vectors in the lane group, words in the summands, and elements elsewhere.
/// It must also have no more than `max_ragged_axes`.
bool is_legal_tile(const Scheme& scheme, const Blocks& blocks, const PerGroup<double>& slots,
                   double buffer_bytes, const Target& target);

}  // namespace einloom::detail
