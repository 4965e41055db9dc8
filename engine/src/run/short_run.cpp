#include "run/short_run.hpp"

#include "plan/short_steps.hpp"
#include "platform/float_flags.hpp"
#include "run/tiles.hpp"

namespace einloom::detail {
namespace {

[[gnu::noinline]] void run_tiles(const ShortStep& own, const BlockOperands& block,
                                 std::byte* scratch) {
  const std::function<bool(double)> no_callback;
  Progress progress{no_callback, 0};
  Pace pace(progress, false);
  const Pass pass{.operands = block, .shared = own.packed};
  TileRunner(*own.step, pass, scratch, pace).run({0, own.step->tasks()});
}

/// The scratch comes first in `memory`, and then the workspace.
[[gnu::always_inline]] inline void run_steps(const PlannedEinsum& plan, const void* const* operands,
                                             void* const* results, std::byte* memory) {
  const void* const workspace = offset_by(memory, round_up(plan.scratch_bytes, line_bytes));
  const std::array<const void* const*, 3> lists{operands, results, &workspace};
  for (const ShortStep& own : plan.short_steps) {
    const auto address = [&](Side side) {
      const auto [list, index, offset] = own.sources[side];
      return offset_by(static_cast<const std::byte*>(lists[list][index]), offset);
    };
    BlockOperands block = own.block;
    block.a = address(side_a);
    block.b = address(side_b);
    block.c = address(side_c);
    if (own.calls.empty()) run_tiles(own, block, memory);
    Lookahead nothing{};
    for (const BlockCall& call : own.calls) call.kernel(call.tables, block, nothing);
  }
}

[[gnu::noinline]] void run_with_memory(const PlannedEinsum& plan, const void* const* operands,
                                       void* const* results) {
  alignas(line_bytes) std::byte memory[2 * max_short_bytes];
  run_steps(plan, operands, results, memory);
}

/// The flags may be older than the run.
[[gnu::noinline]] bool stays_in_range(const PlannedEinsum& plan, const void* const* operands,
                                      void* const* results) {
  const KeptFlags kept;
  run_with_memory(plan, operands, results);
  return raised_flags(range_flags) == 0;
}

}  // namespace

bool run_short(const PlannedEinsum& plan, const void* const* operands, void* const* results) {
  if (plan.workspace_bytes + plan.scratch_bytes == 0) {
    run_steps(plan, operands, results, nullptr);
  } else {
    run_with_memory(plan, operands, results);
  }
  return !plan.plan_extended || raised_flags(range_flags) == 0 ||
         stays_in_range(plan, operands, results);
}

}  // namespace einloom::detail
