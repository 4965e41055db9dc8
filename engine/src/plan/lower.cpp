#include "plan/lower.hpp"

#include <utility>

#include "plan/fetching.hpp"
#include "plan/indexed/step.hpp"
#include "plan/steps.hpp"
#include "schedule/arrange.hpp"

namespace einloom::detail {
namespace {

/// A later subtree is priced as if it had no slices, unless its tensors would then have no strides.
bool may_run_whole(const Operation& operation, const Graph& graph) {
  constexpr double max_elements = 0x1p50;
  return std::ranges::all_of(graph.tensors_of(operation), [&](int tensor) {
    return graph.size_of(graph.labels[tensor]) <= max_elements;
  });
}

/// Those who touch a tensor, but for the first `skipped`.
std::vector<Usage> users_of(int tensor, std::size_t skipped, const Subtree& subtree,
                            const Usage& present, const Graph& graph, const Storage& storage) {
  std::vector<Usage> users;
  for (const auto [operation, other] : storage.touches(tensor).subspan(skipped)) {
    if (other == &subtree) {
      users.push_back({*operation, present.extents, present.repetitions});
    } else if (may_run_whole(*operation, graph)) {
      users.push_back({*operation, &graph.sizes, 1});
    }
  }
  return users;
}

/// Lays out and places those of an operation's tensors that it is the first to touch.
void arrange_new(const Subtree& subtree, int index, const Usage& usage, Tensors& tensors,
                 const std::optional<Labels>& result_order, const Target& target,
                 Storage& storage) {
  const Graph& graph = tensors.graph();
  const int c = usage.operation.c;
  for (const int input : graph.inputs_of(usage.operation)) {
    if (tensors[input].is_laid_out) continue;
    EINLOOM_INVARIANT(tensors[input].is_constant);
    arrange_constant(tensors, graph.stored(input),
                     users_of(input, 0, subtree, usage, graph, storage), target);
  }
  if (tensors[c].is_laid_out) return;
  if (result_order && graph.is_result(c))
    return arrange_result(tensors, usage, *result_order, target);
  const std::vector<Usage> others = users_of(c, 1, subtree, usage, graph, storage);
  storage.add(c, index,
              arrange_temporary(tensors, subtree, usage, others, storage.is_local(c), target));
}

PlannedSubtree::StagedConstant arrange_constant_in_pieces(const Subtree& subtree, int tensor,
                                                          Tensors& tensors,
                                                          const Extents& extents) {
  TensorLayout& layout = tensors[tensor];
  layout.piece_elements = static_cast<std::int64_t>(
      arrange_staged(tensors, subtree, tensor, extents) / size_of(layout.descriptor.stored));
  const Labels& axes = tensors.graph().axes_of(tensor);
  const auto axis =
      std::ranges::find_first_of(axes, subtree.slices[subtree.innermost_slice].labels);
  return {static_cast<std::size_t>(tensors.graph().stored(tensor)),
          static_cast<std::size_t>(subtree.innermost_slice),
          static_cast<std::size_t>(axis - axes.begin()), layout.piece_elements, layout.strides};
}

/// Plans one subtree. `extents` is the graph's sizes before and after, and a piece's in between.
PlannedSubtree lower_subtree(const Subtree& subtree, Tensors& tensors, Extents& extents,
                             const std::optional<Labels>& result_order, const Target& target,
                             const Poll& poll, const PlannedEinsum& plan, Storage& storage) {
  const auto set_extent = [&](const Slice& slice, std::int64_t extent) {
    for (const Label label : slice.labels) extents[label] = extent;
  };
  PlannedSubtree planned;
  for (const Slice& slice : subtree.slices) {
    const bool summed = !slice.partial.empty();
    planned.loops.push_back({slice, divide_up(slice.size, slice.chunk), summed});
    (summed ? planned.summed_pieces : planned.output_pieces) *= planned.loops.back().count;
    set_extent(slice, slice.chunk);
  }
  planned.partial_label = subtree.partial_label;
  if (subtree.partial_label >= 0)
    planned.partials = std::exchange(extents[subtree.partial_label], 1);

  for (const int tensor : subtree.staged_constants)
    planned.staged.push_back(arrange_constant_in_pieces(subtree, tensor, tensors, extents));

  const int count = static_cast<int>(subtree.operations.size());
  planned.steps.reserve(count);
  for (int index = 0; index < count; ++index) {
    poll();
    arrange_new(subtree, index, {subtree.operations[index], &extents, planned.pieces()}, tensors,
                result_order, target, storage);
    add_steps(subtree, index, tensors, extents, target, plan, storage, planned.steps);
  }

  if (!subtree.slices.empty()) {
    if (!target.is_parallel && plan.semiring != Semiring::log && !plan.is_extended)
      fetch_next_piece(subtree, tensors, extents, target, storage, planned);
    const Slice& first = subtree.slices.front();
    set_extent(first, first.size % first.chunk);
    for (int index = 0; index < count && first.size % first.chunk != 0; ++index) {
      poll();
      add_steps(subtree, index, tensors, extents, target, plan, storage, planned.edge_steps);
    }
  }
  if (!tensors.graph().indexed.empty()) plan_scatters(subtree, tensors, target, storage, planned);
  for (const Slice& slice : subtree.slices) set_extent(slice, slice.size);
  if (subtree.partial_label >= 0) extents[subtree.partial_label] = planned.partials;
  return planned;
}

}  // namespace

void lower(const Schedule& schedule, Tensors& tensors, const std::optional<Labels>& result_order,
           const Target& target, const Poll& poll, PlannedEinsum& plan) {
  Storage storage(schedule, tensors.graph(),
                  plan.is_empty_sum ? 0 : static_cast<int>(plan.operands.size()),
                  plan.is_empty_sum ? Place::Kind::zero : Place::Kind::one);
  storage.packable_bytes = target.constant_bytes;
  for (const Wave& wave : schedule) {
    for (const Subtree& subtree : wave.subtrees) {
      for (const Operation& operation : subtree.operations) tensors.widen_for(operation);
    }
  }
  Extents extents = tensors.graph().sizes;
  Target serial = target;
  serial.is_parallel = false;
  plan.waves.reserve(schedule.size());
  for (const Wave& wave : schedule) {
    PlannedWave& planned = plan.waves.emplace_back();
    planned.concurrent = wave.concurrent;
    std::size_t scratch_bytes = 0;
    for (const Subtree& subtree : wave.subtrees) {
      PlannedSubtree& added = planned.subtrees.emplace_back(
          lower_subtree(subtree, tensors, extents, result_order, wave.concurrent ? serial : target,
                        poll, plan, storage));
      storage.finish(added, planned);
      for (const PlacedStep& placed : added.steps)
        planned.cycles += added.pieces() * placed.load().cycles;
      for (const std::vector<PlacedStep>* steps : {&added.steps, &added.edge_steps}) {
        for (const PlacedStep& placed : *steps)
          scratch_bytes = std::max(scratch_bytes, placed.load().scratch_bytes);
      }
    }
    storage.finish(planned);
    plan.cycles += planned.cycles;
    plan.scratch_bytes =
        std::max(plan.scratch_bytes, scratch_bytes + (wave.concurrent ? planned.local_bytes : 0));
  }
  storage.finish(plan);
}

}  // namespace einloom::detail
