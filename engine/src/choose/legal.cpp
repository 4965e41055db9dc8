#include "choose/legal.hpp"

#include "choose/formats.hpp"
#include "core/dtypes.hpp"

namespace einloom::detail {
namespace {

constexpr double padding_factor = 2.2;  // The most that padding and lookahead add to buffers.

/// The accumulators that a tile's sum is spread over.
int chains_of(const Scheme& scheme, const Blocks& blocks, const PerGroup<double>& slots) {
  const Nest& nest = *scheme.nest;
  if (scheme.lane_group != summand_group || nest.may_be_symmetric) return 1;
  const double sums = std::min<double>(slots[row_group], blocks.best_height()) *
                      std::min<double>(slots[column_group], blocks.best_width()) *
                      (nest.has_a && is_complex(nest.arithmetic) ? 2 : 1);
  return chains_of_dot(static_cast<int>(sums));
}

}  // namespace

SchemeRange legal_schemes(const Nest& oriented, const SchemeChoice& choice,
                          const KernelSet& kernels) {
  SchemeRange range{.can_keep_block = has_kernels(oriented, choice, false),
                    .can_sweep = has_kernels(oriented, choice, true),
                    .must_pack = oriented.converts,
                    .can_pack = {oriented.has_a, true, true}};
  // Packing converts, and interleaves the words of lanes that run across the summands.
  const bool interleaves = depth_of(choice.format) > 1 && choice.lane_group == column_group;
  for (const Side side : {side_a, side_b})
    range.must_pack[side] = interleaves || must_convert(oriented, choice.format, side, kernels);
  return range;
}

bool is_legal_tile(const Scheme& scheme, const Blocks& blocks, const PerGroup<double>& slots,
                   double buffer_bytes, const Target& target) {
  if (padding_factor * buffer_bytes > static_cast<double>(target.scratch_bytes)) return false;
  if (scheme.copies) return true;
  if (scheme.depth == 4 && slots[column_group] > max_columns_of_fours) return false;
  // A longer sum would round too much.
  return scheme.depth * slots[summand_group] <=
         static_cast<double>(chains_of(scheme, blocks, slots) * scheme.longest_sum());
}

}  // namespace einloom::detail
