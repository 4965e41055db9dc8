#include "plan/steps.hpp"

#include <utility>

#include "choose/formats.hpp"
#include "choose/forms.hpp"
#include "core/dtypes.hpp"
#include "plan/indexed/step.hpp"
#include "plan/logarithms.hpp"
#include "plan/maps/step.hpp"

namespace einloom::detail {
namespace {

constexpr double reuse_worth_a_scan = 32;  // By design: of each element of a and of b.

std::unique_ptr<StepTensors> step_tensors(const Nest& nest, const PerSide<int>& stored) {
  return std::make_unique<StepTensors>(
      StepTensors{stored,
                  {reals_of(nest, side_a), reals_of(nest, side_b), reals_of(nest, side_c)},
                  nest.extent[summand_group]});
}

/// Sends the parts of a split sum to `partials`, and returns the step that adds them up.
PlacedStep reduction(PlacedStep& split, const Nest& nest, Place partials, const Target& target) {
  const Nest sum = reduction_of(nest, split.contraction()->step);
  PlacedStep reduction{Contraction{plan_step(sum, unsplit(target), false)}};
  if (split.tensors) {
    const int made = std::exchange(split.tensors->stored[side_c], StepTensors::partials);
    reduction.tensors = step_tensors(sum, {no_tensor, StepTensors::partials, made});
  }
  reduction.places = {Place{}, partials, std::exchange(split.places[side_c], partials)};
  for (PerSide<std::int64_t>& stride : split.piece_strides)
    reduction.piece_strides.push_back({0, 0, std::exchange(stride[side_c], 0)});
  std::swap(reduction.coefficient, split.coefficient);
  std::swap(reduction.adds, split.adds);
  std::swap(reduction.sums_pieces, split.sums_pieces);
  std::swap(reduction.partial_bytes, split.partial_bytes);
  return reduction;
}

/// Tells the nest where, within a piece, its tensors will be found and are wanted next.
void note_nearness(Nest& nest, const Subtree& subtree, const Operation& operation,
                   const Tensors& tensors, const Storage& storage, const KernelSet& kernels) {
  const Graph& graph = tensors.graph();
  const PerSide<int> sides{operation.a, operation.b, operation.c};
  for (const Side side : all_sides) {
    if (sides[side] == no_tensor) continue;
    Descriptor& descriptor = nest.descriptors[side];
    const auto cuts = [&](const Slice& x) { return meet(graph.labels[sides[side]], x.labels); };
    const bool is_cut = std::ranges::any_of(subtree.slices, cuts);
    // What is read once is best read in place, unless it has to be interleaved into words.
    const bool is_reread = nest.extent[side == side_a ? column_group : row_group] > 1;
    descriptor.is_constant = tensors[sides[side]].is_constant && !is_cut &&
                             (is_reread || word_format(nest, kernels) != InputFormat::plain) &&
                             nest.elements[side] * static_cast<double>(size_of(nest.arithmetic)) <=
                                 storage.packable_bytes;
    if (storage.is_near(sides[side], subtree, operation, side == side_c))
      descriptor.bytes_since_use = 0;
  }
}

/// All but the step itself.
PlacedStep placement(const Subtree& subtree, const Operation& operation, const Tensors& tensors,
                     const Storage& storage) {
  const Graph& graph = tensors.graph();
  const auto bytes_of = [&](int tensor) {
    return static_cast<std::int64_t>(size_of(tensors[tensor].descriptor.stored));
  };
  const PerSide<int> sides{operation.a, operation.b, operation.c};
  PlacedStep placed;
  placed.operation = operation;
  placed.coefficient = graph.alias(operation.c).coefficient;
  placed.adds = storage.adds(operation);
  placed.sums_pieces = subtree.sums_pieces_in(graph.stored(operation.c));
  placed.piece_strides.resize(subtree.slices.size());
  for (const Side side : all_sides) {
    if (sides[side] == no_tensor) continue;
    placed.places[side] = storage.place(sides[side]);
    placed.places[side].offset = tensors.offset_bytes(sides[side]);
    EINLOOM_INVARIANT(placed.places[side].kind != Place::Kind::nowhere);
    const bool is_local = placed.places[side].kind == Place::Kind::local;
    for (std::size_t loop = 0; loop < subtree.slices.size(); ++loop) {
      placed.piece_strides[loop][side] =
          tensors.piece_stride(sides[side], subtree.slices[loop], is_local) * bytes_of(sides[side]);
    }
  }
  if (subtree.partial_label >= 0)
    placed.partial_bytes =
        tensors.stride(operation.c, subtree.partial_label) * bytes_of(operation.c);
  return placed;
}

bool is_worth_scanning(const Nest& nest, const Target& target) {
  return nest.semiring != Semiring::sum_product && nest.has_a && !nest.converts[side_a] &&
         !nest.converts[side_b] &&
         std::min(nest.extent[row_group], nest.extent[column_group]) >=
             target.machine.threshold(reuse_worth_a_scan);
}

}  // namespace

Step plan_step(const Nest& nest, const Target& target, bool may_copy) {
  Decision decision = decide(nest, target, may_copy);
  if (target.overrides.revise != nullptr) (*target.overrides.revise)(nest, target, decision);
  return emit_step(nest, decision, target);
}

Target unsplit(Target target) {
  target.partial_bytes = 0;
  return target;
}

void add_steps(const Subtree& subtree, int index, const Tensors& tensors, const Extents& extents,
               const Target& target, const PlannedEinsum& plan, Storage& storage,
               std::vector<PlacedStep>& steps) {
  const Operation& operation = subtree.operations[index];
  const bool is_result = tensors.graph().is_result(tensors.graph().stored(operation.c));
  PlacedStep placed = placement(subtree, operation, tensors, storage);
  if (operation.map >= 0) {
    return plan_map_step(subtree, index, tensors, extents, target, plan, storage,
                         steps.emplace_back(std::move(placed)));
  }
  if (operation.indexed >= 0) {
    return plan_indexed_step(subtree, index, tensors, extents, target, plan, storage,
                             steps.emplace_back(std::move(placed)));
  }
  Nest nest = tensors.nest_of(operation, extents);
  note_nearness(nest, subtree, operation, tensors, storage, *target.machine.kernels);
  for (const int input : {operation.a, operation.b}) {
    if (input != no_tensor && input < std::ssize(plan.operand_repeats))
      placed.coefficient.number *= plan.operand_repeats[input];
  }
  if (plan.is_extended)
    return plan_extended_step(nest, target, steps.emplace_back(std::move(placed)));
  if (nest.semiring == Semiring::sum_product && is_inexact(plan.compute_dtype)) {
    const Graph& graph = tensors.graph();
    placed.tensors = step_tensors(
        nest, {graph.stored(operation.a), graph.stored(operation.b), graph.stored(operation.c)});
  }
  // In the other semirings a coefficient counts equal terms.
  if (nest.semiring != Semiring::sum_product && placed.coefficient.number == 0.0)
    placed.places[side_b].kind = Place::Kind::zero;
  if (nest.semiring != Semiring::sum_product &&
      (nest.semiring != Semiring::log || placed.coefficient.number == 0.0))
    placed.coefficient = {1, 1};
  if (nest.semiring == Semiring::log) {
    if (nest.extent[summand_group] > 1 || placed.sums_pieces || placed.adds ||
        placed.coefficient.number != 1.0 || (is_result && plan.repeats != 1))
      return add_log_steps(nest, placed, index, target, storage, steps);
    nest.semiring = Semiring::max_plus;  // With one term, they are the same.
  }

  const bool may_copy = !placed.adds && placed.coefficient.number == 1.0;
  if (!may_copy || !is_plain_copy(nest)) {
    if (std::optional<Nest> narrow = narrow_form(nest, target)) nest = *std::move(narrow);
  }
  const std::optional<Nest> real = real_form(nest, target);
  auto& [step, scaling_step, packed, scanned] = std::get<Contraction>(placed.work);
  step = plan_step(real ? *real : nest, target, may_copy);
  // Partial results are not scaled, and those of the real form are those of the nest.
  if (real && step.splits == 1) step.scalings = Step::Scalings::real;
  const bool scales_piece =
      plan.stripping && !subtree.slices.empty() && &operation == &subtree.operations.back();
  if ((step.copies && (placed.sums_pieces || scales_piece)) ||
      (step.scalings != Step::Scalings::any && is_result)) {
    for (Descriptor& descriptor : nest.descriptors) descriptor.is_constant = false;
    scaling_step = std::make_unique<Step>(plan_step(nest, unsplit(target), false));
  }
  for (const Side side : {side_a, side_b})
    storage.packable_bytes -= static_cast<double>(step.constant_bytes(side));
  if (is_worth_scanning(nest, target)) scanned = {reals_of(nest, side_a), reals_of(nest, side_b)};

  const std::size_t partial_bytes = step.splits > 1 ? step.split_bytes * step.splits : 0;
  steps.push_back(std::move(placed));
  if (partial_bytes > 0) {
    const Place partials = storage.add_local(index, index, partial_bytes);
    steps.push_back(reduction(steps.back(), nest, partials, target));
  }
  steps.back().rescales = plan.stripping && !is_result && !scales_piece;
}

}  // namespace einloom::detail
