// What a plan says of its own size.

#include "plan/planned.hpp"

namespace einloom::detail {
namespace {

/// The sum of one operand counts, but no copy, and no adding up of partial results.
double products_of(const Graph& graph, const Operation& operation) {
  const Labels all = graph.labels_of(operation);
  if (operation.map >= 0) return graph.size_of(all);
  if (operation.indexed >= 0) {
    const bool only_gathers = graph.indexed[operation.indexed].factors == 1 &&
                              all == graph.labels[operation.c] && !graph.scatters(operation);
    return only_gathers ? 0 : graph.size_of(all);
  }
  const bool sums_operand =
      operation.b < graph.operand_count && all.size() > graph.labels[operation.c].size();
  return operation.a != no_tensor || sums_operand ? graph.size_of(all) : 0;
}

std::size_t bytes_of(const PlacedStep& placed) {
  const std::size_t own = sizeof(PlacedStep) + (placed.tensors ? sizeof(StepTensors) : 0);
  if (placed.map() != nullptr) return own + placed.map()->step.memory_bytes();
  if (placed.indexed() != nullptr) return own + placed.indexed()->step.memory_bytes();
  const Contraction* const contraction = placed.contraction();
  if (contraction == nullptr) return own + std::max(sizeof(LogPass), sizeof(ExtendedStep));
  return own - sizeof(Step) + contraction->step.memory_bytes() +
         (contraction->scaling_step ? contraction->scaling_step->memory_bytes() : 0);
}

}  // namespace

double multiply_adds(const PlannedEinsum& plan) {
  const Graph& graph = plan.graph;
  double total = 0;
  for (const Operation& operation : graph.operations)
    total += plan.unplanned_bytes > 0 ? products_of(graph, operation) : 0;
  for (const PlannedWave& wave : plan.waves) {
    for (const PlannedSubtree& subtree : wave.subtrees) {
      for (const PlacedStep& placed : subtree.steps) {
        if (!placed.operation) continue;
        const Labels all = graph.labels_of(*placed.operation);
        double products = products_of(graph, *placed.operation);
        for (const auto& [slice, count, summed] : subtree.loops)
          products *= meet(slice.labels, all) ? 1 : static_cast<double>(count);
        // The label that numbers the partial results is no loop of the step.
        const bool numbers_parts = holds(all, subtree.partial_label);
        total += numbers_parts ? products / static_cast<double>(subtree.partials) : products;
      }
    }
  }
  return total;
}

std::map<std::string, std::int64_t> sliced_labels(const PlannedEinsum& plan) {
  std::map<std::string, std::int64_t> pieces;
  for (const PlannedWave& wave : plan.waves) {
    for (const auto& [slice, count, summed] : wave.subtrees.front().loops) {
      if (!plan.slices_for_memory) break;
      std::int64_t& most = pieces[plan.label_names[slice.labels[0]]];
      most = std::max(most, count);
    }
  }
  return pieces;
}

std::size_t PlannedEinsum::memory_bytes() const {
  // About what an operand and a label take in the tree, the graph and the lists.
  constexpr std::size_t operand_bytes = sizeof(Layout) + 256;
  constexpr std::size_t label_bytes = 48;
  std::size_t bytes = sizeof(PlannedEinsum) + operands.size() * operand_bytes +
                      (label_names.size() + tensor_names.size()) * label_bytes +
                      short_steps.capacity() * sizeof(ShortStep);
  for (const PlannedWave& wave : waves) {
    for (const PlannedSubtree& subtree : wave.subtrees) {
      bytes += sizeof(PlannedSubtree) + sizeof(PlannedWave);
      for (const PlacedStep& placed : subtree.steps) bytes += bytes_of(placed);
      for (const PlacedStep& placed : subtree.edge_steps) bytes += bytes_of(placed);
    }
  }
  return bytes;
}

}  // namespace einloom::detail
