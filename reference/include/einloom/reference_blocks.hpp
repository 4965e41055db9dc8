#pragma once

#include "einloom/block_tensor.hpp"
#include "einloom/reference.hpp"

/// Block tensors by plain loops: one dense einsum for each choice of blocks that fit each other.
namespace einloom::reference {

BlockTensor einsum(const Equation& equation, const std::vector<BlockTensor>& operands,
                   const Options& options = {});

std::vector<BlockTensor> run_block_program(std::string_view text,
                                           const std::map<std::string, BlockTensor>& inputs,
                                           const ProgramOptions& options = {});

}  // namespace einloom::reference
