#pragma once

#include <cstdint>
#include <optional>

#include "plan/strategy.hpp"

namespace einloom::detail {

struct KernelSet;

/// Decisions that tests and benchmarks take away from the planner.
struct Overrides {
  /// By default the active set.
  const KernelSet* kernels = nullptr;

  /// For every two-operand step. Any strategy but `unary` can run any such step.
  std::optional<Strategy> strategy = {};

  /// Tiny, odd tiles and no threshold for threads or split sums, so small cases reach every edge.
  bool tiny_tiles = false;

  /// Unless 0, seeds noise on the cost model, so tests reach choices it would seldom make.
  std::uint32_t cost_noise = 0;
};

}  // namespace einloom::detail
