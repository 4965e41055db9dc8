#pragma once

#include "blocks/planned.hpp"

namespace einloom::detail {

/// Whether the plan is for the blocks, strides and conjugation of this input.
bool is_planned_for(const PlannedBlocks& plan, std::size_t index, const BlockTensor& input);

/// The outputs, as new tensors. The plan must be for these inputs.
std::vector<BlockTensor> run_blocks(const PlannedBlocks& plan, std::span<const BlockTensor> inputs,
                                    const RunOptions& options);

}  // namespace einloom::detail
