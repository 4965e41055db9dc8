#pragma once

#include <deque>

#include "einloom/block_tensor.hpp"
#include "einloom/options.hpp"
#include "oracle/random.hpp"

namespace einloom::differential {

/// An einsum, or else a program whose inputs are x0, x1 and so on.
struct RandomBlockCall {
  std::string text;
  bool is_program = false;
  std::vector<BlockTensor> operands = {};
  std::deque<Tensor> storage = {};
};

RandomBlockCall random_block_call(oracle::Random& random);

}  // namespace einloom::differential
