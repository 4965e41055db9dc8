#include "plan/extended.hpp"

#include <cmath>

#include "core/dtypes.hpp"
#include "plan/steps.hpp"

namespace einloom::detail {
namespace {

// By design.
constexpr double least_gemm_extent = 4;
constexpr double cycles_per_element = 24;  // To load, align and add one extended number.

/// A block of c has its product, and a sum of a mantissa and an exponent; a and b have one each.
constexpr int float64s_per_block_element = 5;

/// An offset in each of two tensors, and the least and the largest exponent.
constexpr int int64s_per_block_index = 4;

std::size_t block_bytes(const ExtendedStep& step) {
  const auto [batch, m, n, k] = step.block;
  return round_up(
      8 * (step.parts() * (m * k + k * n + 3 * m * n) + int64s_per_block_index * (m + n + k)),
      line_bytes);
}

/// Half of a thread's scratch is for the blocks, and half for the GEMM's own buffers.
void add_gemm(const Nest& nest, Target target, ExtendedStep& step) {
  target.scratch_bytes /= 2;
  const double side = std::floor(std::sqrt(static_cast<double>(target.scratch_bytes) /
                                           (8.0 * step.parts() * float64s_per_block_element)));
  for (const Group group : {row_group, column_group, summand_group}) {
    if (std::min(nest.extent[group], side) < least_gemm_extent) return;
    step.block[group] =
        std::lround(std::ceil(nest.extent[group] / std::ceil(nest.extent[group] / side)));
  }
  const auto [batch, m, n, k] = step.block;
  Nest dense;
  dense.arithmetic = step.is_complex ? DType::complex128 : DType::float64;
  dense.descriptors.fill({dense.arithmetic, dense.arithmetic});
  dense.axes.push_back({m, {k, 0, n}, {}});
  dense.axes.push_back({n, {0, 1, 1}, {}});
  dense.axes.push_back({k, {1, n, 0}, {}});
  normalise(dense);
  target.is_parallel = false;
  step.gemm = plan_step(dense, unsplit(target), false);
}

}  // namespace

void plan_extended_step(const Nest& nest, const Target& target, PlacedStep& placed) {
  ExtendedStep step{nest.descriptors, nest.origin, nest.has_a, is_complex(nest.arithmetic)};
  for (const Axis& axis : nest.axes) {
    const auto [a, b, c] = axis.stride;
    step.groups[axis.group].add({axis.extent, {a, b, c}});
  }
  for (const int index : nest.by_stride[side_c]) {
    const auto [a, b, c] = nest.axes[index].stride;
    step.outputs.add({nest.axes[index].extent, {a, b, c}});
  }
  add_gemm(nest, target, step);

  double elements = nest.products() + nest.elements[side_c];
  if (step.gemm) {
    const auto [batch, m, n, k] = step.block;
    elements = nest.products() * static_cast<double>(m + n + k) / static_cast<double>(m * n * k);
    step.load.scratch_bytes = round_up(step.gemm->scratch_bytes, line_bytes) + block_bytes(step);
  }
  step.load.cycles = target.machine.prices.step + cycles_per_element * step.parts() * elements;
  step.load.parallel = target.shares(step.load.cycles);
  placed.work = std::make_unique<ExtendedStep>(std::move(step));
}

void spread_temporaries(PlannedEinsum& plan) {
  const auto move = [](Place& place) {
    if (!place.is_temporary()) return;
    place.at *= extended_growth;
    place.offset *= extended_growth;
  };
  const auto spread = [&](PlacedStep& placed) {
    std::ranges::for_each(placed.inputs, move, &PlacedInput::place);
    if (PlacedMap* const map = placed.map()) move(map->parts);
    for (const Side side : all_sides) {
      if (!placed.places[side].is_temporary()) continue;
      move(placed.places[side]);
      for (PerSide<std::int64_t>& stride : placed.piece_strides) stride[side] *= extended_growth;
      if (side == side_c) placed.partial_bytes *= extended_growth;
    }
  };
  plan.workspace_bytes *= extended_growth;
  plan.scratch_bytes *= extended_growth;
  for (PlannedWave& wave : plan.waves) {
    wave.local_bytes *= extended_growth;
    wave.local_offset *= extended_growth;
    for (PlannedSubtree& subtree : wave.subtrees) {
      std::ranges::for_each(subtree.steps, spread);
      std::ranges::for_each(subtree.edge_steps, spread);
      if (!subtree.scatters) continue;
      move(subtree.scatters->copies);
      std::ranges::for_each(subtree.scatters->targets, move, &ScatterTarget::place);
    }
  }
}

}  // namespace einloom::detail
