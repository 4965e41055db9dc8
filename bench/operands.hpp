#pragma once

#include <vector>

#include "einloom/tensor.hpp"
#include "ir/problem.hpp"

namespace einloom::bench {

/// Memory is only taken as it is written, so without this the system would end the whole run.
void require_memory(const std::vector<Layout>& layouts, const Layout& result,
                    std::size_t workspace_bytes);

/// Seeded values for dense layouts. None is near 0, and floats are scaled to give results near 1,
/// so that a long chain of products meets neither overflow nor slow subnormal numbers.
std::vector<Tensor> random_operands(const detail::Problem& problem,
                                    const std::vector<Layout>& layouts);

inline std::vector<View> views_of(const std::vector<Tensor>& tensors) {
  return {tensors.begin(), tensors.end()};
}

}  // namespace einloom::bench
