#pragma once

#include "blocks/planned.hpp"
#include "choose/target.hpp"
#include "order/search.hpp"

namespace einloom::detail {

/// Reads no elements. Of the options it takes those on the order and the memory.
PlannedBlocks plan_blocks(BlockFormulas formulas, std::span<const BlockTensor> inputs,
                          const Options& options, const Target& target,
                          const SearchHost& host = {});

/// Steps that add up one value with no temporaries: a dense einsum, which keeps the range, for each
/// product of blocks. They accumulate. Throws if a term has too many.
blocks::BlockSteps plan_whole_terms(const PlannedBlocks& plan, int value, double most_products,
                                    const SearchHost& host);

}  // namespace einloom::detail
