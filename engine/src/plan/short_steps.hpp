#pragma once

#include "plan/updates.hpp"

namespace einloom::detail {

// By design: a longer run hardly notices the general way, and a `Lease` has as much on the stack.
inline constexpr double max_short_cycles = 2e4;
inline constexpr std::size_t max_short_bytes = 4 << 10;  // Of workspace, and again of scratch.

inline std::optional<ShortStep> short_step_of(const PlacedStep& placed, const PlannedWave& wave,
                                              const PlannedEinsum& plan) {
  if (placed.contraction() == nullptr) return std::nullopt;
  const auto& [own_step, scaling_step, packed, scanned] = *placed.contraction();
  ShortStep made{{}, update_of(placed, with_repeats({}, plan), 1), {}, &own_step, {}};
  if (!can_apply(own_step, made.block)) made.step = scaling_step.get();
  const Step& step = *made.step;
  // That format overflows with no flag.
  if (step.parallel || step.format == InputFormat::bfloat16_pairs) return std::nullopt;
  for (const Side side : all_sides) {
    const Side in_nest = side == side_c || !step.swaps ? side : side == side_a ? side_b : side_a;
    const auto [kind, at, offset] = placed.places[in_nest];
    const auto local =
        static_cast<std::int64_t>(kind == Place::Kind::local ? wave.local_offset : 0);
    ShortStep::Source& source = made.sources[side];
    source = {ShortStep::workspace, 0, offset + step.origin[side]};
    if (kind == Place::Kind::operand || kind == Place::Kind::result) {
      source.list = kind == Place::Kind::result ? ShortStep::results : ShortStep::operands;
      source.index = static_cast<std::uint32_t>(at);
    } else if (placed.places[in_nest].is_temporary()) {
      source.offset += static_cast<std::int64_t>(at) + local;
    } else if (kind != Place::Kind::nowhere) {
      return std::nullopt;
    }
    if (side != side_c && step.packing[side].is_kept)
      made.packed[side] = static_cast<std::byte*>(packed[side].get());
  }
  made.block.conjugate_a = step.conjugated[side_a];
  made.block.conjugate_b = step.conjugated[side_b];
  if (step.tasks() == 1 && step.sum_tiles == 1 && !step.copies && step.stream_kernel == nullptr &&
      std::ranges::none_of(step.packing, &Packing::used))
    made.calls = {step.shapes[0].calls.begin(), step.shapes[0].calls.end()};
  return made;
}

/// Of a finished plan. A short run that leaves the range is made again the general way, so it must
/// not have overwritten what it read.
inline std::vector<ShortStep> short_steps_of(const PlannedEinsum& plan) {
  if (plan.cycles > max_short_cycles || plan.semiring != Semiring::sum_product || plan.stripping ||
      plan.is_extended || plan.updates_in_place() || !plan.graph.prefilled.empty() ||
      plan.may_make_nan || plan.constants_flags != 0 ||
      std::max(plan.workspace_bytes, plan.scratch_bytes) > max_short_bytes)
    return {};
  std::vector<ShortStep> all;
  for (const PlannedWave& wave : plan.waves) {
    if (wave.concurrent || wave.subtrees.size() != 1 || !wave.subtrees[0].loops.empty()) return {};
    for (const PlacedStep& placed : wave.subtrees[0].steps) {
      const std::optional<ShortStep> step = short_step_of(placed, wave, plan);
      if (!step) return {};
      all.push_back(*step);
    }
  }
  return all;
}

}  // namespace einloom::detail
