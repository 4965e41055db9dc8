#include "emit/step.hpp"

#include "emit/parts.hpp"

namespace einloom::detail {
namespace {

/// By design: so few parts of a sum round far less in float32 than each did within itself.
/// Any number of them round less than a 16-bit result does.
constexpr int most_narrow_parts = 8;

/// Gives c a dense layout in its own order, and returns its elements.
std::int64_t make_output_dense(Nest& nest) {
  std::int64_t elements = 1;
  for (const int index : nest.by_stride[side_c]) {
    nest.axes[index].stride[side_c] = elements;
    elements *= nest.axes[index].extent;
  }
  nest.descriptors[side_c] = {nest.arithmetic, nest.arithmetic};
  nest.element_bytes[side_c] = static_cast<int>(size_of(nest.arithmetic));
  nest.converts[side_c] = false;
  nest.origin[side_c] = 0;
  return elements;
}

}  // namespace

Step emit_step(const Nest& nest, const Decision& decision, const Target& target) {
  Nest built = decision.scheme.swaps ? swapped(nest) : nest;
  Scheme scheme(decision.scheme, built, target);
  Step step;
  step.strategy = strategy_of(scheme);
  step.format = scheme.format;
  step.on_matrix_unit = scheme.on_matrix_unit;
  step.swaps = scheme.swaps;
  step.copies = scheme.copies;
  if (scheme.copies) step.scalings = Step::Scalings::none;
  step.splits = decision.tiling.splits;
  step.cycles = decision.tiling.cycles;
  step.extent = built.extent;
  step.bytes = nest.bytes();
  step.flops_per_product = (nest.has_a ? 2 : 1) * (is_complex(nest.arithmetic) ? 4 : 1);

  // A dense c in the same order has runs at least as long, so the scheme still holds.
  if (step.splits > 1) {
    scheme.streaming = Streaming::never;
    scheme.converts[side_c] = false;
    const std::int64_t elements = make_output_dense(built);
    step.split_bytes = round_up(elements * built.element_bytes[side_c], cache_line_bytes);
  }
  for (const Side side : all_sides) {
    step.conjugated[side] = built.descriptors[side].conjugated;
    step.origin[side] = built.origin[side] * built.element_bytes[side];
  }
  const TileGrid grid(scheme, decision.tiling.chunks, target.machine, step);
  add_buffers(scheme, grid.full(), *target.machine.kernels, step);
  add_shapes(scheme, grid, target, step);
  add_triangle(scheme, grid.full(), target, step);
  add_shared_packing(scheme, target, step);
  add_lookahead(scheme, grid, target, step);
  if (step.sharing_b > 1) {
    step.b_packing_tiles = static_cast<double>(step.packing[side_b].elements) *
                           CostModel(scheme, target).fetch_cycles(side_b) /
                           decision.tiling.tile_cycles;
  }
  EINLOOM_INVARIANT(step.splits >= 1 && step.splits <= step.sum_tiles);
  EINLOOM_INVARIANT(step.cycles > 0 && step.cycles < endless);
  step.parallel = step.tasks() > 1 && target.shares(step.cycles);
  return step;
}

Nest reduction_of(const Nest& nest, const Step& step) {
  Nest partial = nest;
  make_output_dense(partial);
  Nest reduction;
  reduction.has_a = false;
  reduction.arithmetic = nest.arithmetic;
  reduction.semiring = nest.semiring;
  if (step.splits > most_narrow_parts && !is_half(nest.descriptors[side_c].via)) {
    if (nest.arithmetic == DType::float32) reduction.arithmetic = DType::float64;
    if (nest.arithmetic == DType::complex64) reduction.arithmetic = DType::complex128;
  }
  reduction.descriptors = {Descriptor{}, partial.descriptors[side_c], nest.descriptors[side_c]};
  reduction.origin[side_c] = nest.origin[side_c];
  for (const int index : nest.by_stride[side_c]) {
    const Axis& axis = nest.axes[index];
    reduction.axes.push_back(
        {axis.extent, {0, partial.axes[index].stride[side_c], axis.stride[side_c]}, {}});
  }
  reduction.axes.push_back(
      {step.splits, {0, step.split_bytes / partial.element_bytes[side_c], 0}, {}});
  normalise(reduction);
  reduction.may_be_symmetric = nest.may_be_symmetric;
  return reduction;
}

}  // namespace einloom::detail
