#pragma once

#include "blocks/run.hpp"
#include "plan/program_planner.hpp"

namespace einloom::detail {

using SharedBlockPlan = std::shared_ptr<const PlannedBlocks>;

/// From the cache, or else made now. `search` gives planning its threads, and may cancel it.
SharedBlockPlan cached_block_plan(const Equation& equation, std::span<const BlockTensor> operands,
                                  const Options& options, const RunOptions& search = {});

/// `text` is what the source was parsed from, which has no gradient.
SharedBlockPlan cached_block_plan(std::string_view text, const ProgramSource& source,
                                  std::span<const BlockTensor> inputs,
                                  const RunOptions& search = {});

std::string explain(const PlannedBlocks& plan);

}  // namespace einloom::detail
