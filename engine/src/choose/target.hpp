#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "machine/machine.hpp"

namespace einloom::detail {

/// How a step uses the vector unit.
enum class Strategy : std::uint8_t {
  packed,  ///< Vectors along an output axis of one operand, which is packed tile by tile.
  direct,  ///< The same kernels, reading that operand where it lies.
  dot,     ///< Vectors along the summed axes.
  lanes,   ///< Vectors along the axes that both operands and the output share.
  sweep,   ///< Long runs of the output, with a few summands at a time and no register block.
  unary,   ///< One operand: permute, reduce, take a diagonal or convert.
};

inline constexpr std::array pair_strategies{Strategy::packed, Strategy::direct, Strategy::dot,
                                            Strategy::lanes, Strategy::sweep};

constexpr std::string_view name_of(Strategy strategy) {
  constexpr std::array<std::string_view, 6> names{"packed", "direct", "dot",
                                                  "lanes",  "sweep",  "unary"};
  return names[static_cast<std::size_t>(strategy)];
}

struct Decision;
class DecisionMemo;
struct Nest;
struct Target;

/// Decisions that tests and probes take away from the planner.
struct Overrides {
  /// For every two-operand step. Any strategy but `unary` can run any such step.
  std::optional<Strategy> strategy = {};

  /// Unless 0, picks each step's scheme by lot, so tests reach choices that would seldom be made.
  std::uint32_t seed = 0;

  /// Is shown each decision, and may change it.
  const std::function<void(const Nest&, const Target&, Decision&)>* revise = nullptr;
};

/// What is planned for: a machine, and limits. The number of threads is no part of it, so the bits
/// of a result do not depend on that.
struct Target {
  const Machine& machine;
  Overrides overrides = {};
  DecisionMemo* memo = nullptr;  ///< If any, one that serves this machine alone.

  /// The most for one thread's packing buffers, and for the partial results of a split sum, as
  /// docs/planning.md promises.
  std::size_t scratch_bytes = std::size_t{2} << 20;
  std::size_t partial_bytes = std::size_t{16} << 20;

  /// The most for packed tiles that all threads share.
  std::size_t shared_bytes = std::size_t{16} << 20;

  /// The most for all the tiles of a program's constants that are packed once and kept.
  double constant_bytes = 0;

  /// False for a step that runs on one thread, beside others.
  bool is_parallel = true;

  bool shares(double cycles) const {
    return is_parallel && cycles >= machine.threshold(machine.prices.joining);
  }
};

}  // namespace einloom::detail
