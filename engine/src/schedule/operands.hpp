#pragma once

// Reduces a bound problem to the labels that its tensors vary along.

#include "ir/problem.hpp"
#include "schedule/tensors.hpp"

namespace einloom::detail {

struct StridedNetwork {
  Network network;
  std::vector<TensorLayout> inputs;
  TensorLayout output;
};

/// A diagonal becomes a sum of strides, and axes of size 1 or stride 0 vanish.
StridedNetwork strided_network(const Problem& problem, const std::vector<Layout>& operands);

/// "...mk,...kn->...mn" on row-major operands, whose result callers expect to be row-major too.
bool is_plain_matmul(const Problem& problem, const std::vector<Layout>& operands);

}  // namespace einloom::detail
