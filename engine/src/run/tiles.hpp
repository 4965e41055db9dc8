#pragma once

#include "plan/step.hpp"
#include "run/progress.hpp"
#include "run/threads.hpp"

namespace einloom::detail {

/// Runs tasks of one step on one thread.
class TileRunner {
 public:
  /// `operands` are in the kernels' terms, at the step's origin.
  TileRunner(const Step& step, const BlockOperands& operands, std::byte* scratch, Pace& pace)
      : step_(step), operands_(operands), scratch_(scratch), pace_(pace) {}

  /// False if the run was stopped.
  bool run(TaskQueue::Range tasks);

 private:
  /// A tile's offsets and shape.
  struct Position {
    PerSide<std::int64_t> offset{};
    std::uint32_t edges = 0;
    bool starts_sum = true;
    bool ends_sum = true;
  };

  static Position locate(const std::vector<TileLoop>& loops, std::int64_t index, Position position);
  void look_ahead(const Position& now, const Position& next);
  void run_tile(const Position& position);
  const std::byte* packed_input(Side side, const std::byte* source, const TileShape& shape);
  void pack(Side side, const std::byte* source, const TileShape& shape);
  void unpack(std::byte* target, const Move& move);

  const Step& step_;
  const BlockOperands& operands_;
  std::byte* scratch_;
  Pace& pace_;
  Lookahead lookahead_{};

  /// What the buffers of a and b hold. Strides may overlap, so an address alone does not tell.
  struct Held {
    const std::byte* source = nullptr;
    const Hop* move = nullptr;
  };
  std::array<Held, 2> held_;
};

/// The update for a later part of a sum, which adds to the parts before it.
inline void continue_sum(BlockOperands& operands) {
  operands.update = operands.update <= Update::add ? Update::add : Update::scale_and_add;
  operands.beta = {1, 0, 1};
}

}  // namespace einloom::detail
