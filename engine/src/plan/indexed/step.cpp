#include "plan/indexed/step.hpp"

#include "plan/maps/step.hpp"
#include "plan/steps.hpp"

namespace einloom::detail {
namespace {

// By design, of a scatter's time: for copies that let many threads work, and for one that lets two.
constexpr double cheap_share = 0.03;
constexpr double dear_share = 0.6;

// By design: the cheap ones take at most so many times the targets, or so many bytes.
constexpr double most_cheap_copies = 8;
constexpr double small_bytes = 1 << 20;

/// Over all that the index arrays may lead to.
Reals reals_within_reach(const IndexedNest& nest, int tensor) {
  MapNest all = nest;
  for (const IndexedNest::Position& position : nest.positions)
    all.axes.push_back({position.clamp.last + 1, position.stride});
  return reals_of(all.alone(tensor), side_b);
}

}  // namespace

void plan_indexed_step(const Subtree& subtree, int index, const Tensors& tensors,
                       const Extents& extents, const Target& target, const PlannedEinsum& plan,
                       const Storage& storage, PlacedStep& placed) {
  const Graph& graph = tensors.graph();
  const Operation& operation = subtree.operations[index];
  IndexedNest nest = tensors.indexed_nest_of(operation, extents, plan.is_extended);
  placed.inputs = place_inputs(subtree, operation, tensors, storage, nest);
  for (int factor = 0; factor < nest.factors; ++factor) {
    if (is_inexact(nest.tensors[factor].descriptor.stored) && !plan.is_extended)
      placed.inputs[factor].reals = reals_within_reach(nest, factor);
  }
  const GemmPlanner plan_gemm = [](const Nest& dense, const Target& own) {
    return plan_step(dense, unsplit(own), false);
  };
  placed.work = std::make_unique<PlacedIndexed>(
      PlacedIndexed{emit_indexed(nest, choose_scheme(nest, target), !placed.adds,
                                 placed.sums_pieces, target, plan_gemm),
                    -1, elements_with(graph.labels_of(operation), extents)});
}

void plan_scatters(const Subtree& subtree, const Tensors& tensors, const Target& target,
                   Storage& storage, PlannedSubtree& planned) {
  if (planned.partials == 1) return;
  const Graph& graph = tensors.graph();
  PlannedScatters scatters;
  std::vector<int> stored;
  double cycles = 0;
  double bytes = 0;
  for (std::vector<PlacedStep>* steps : {&planned.steps, &planned.edge_steps}) {
    for (const PlacedStep& placed : *steps) {
      if (steps == &planned.steps) cycles += planned.pieces() * placed.load().cycles;
      PlacedIndexed* const own = placed.indexed();
      if (own == nullptr || !placed.sums_pieces || !graph.scatters(*placed.operation)) continue;
      const int tensor = graph.stored(placed.operation->c);
      own->target = static_cast<int>(std::ranges::find(stored, tensor) - stored.begin());
      if (own->target < std::ssize(stored)) continue;
      stored.push_back(tensor);
      const auto elements = static_cast<std::int64_t>(graph.size_of(graph.labels[tensor]));
      scatters.targets.push_back({storage.place(tensor), elements * own->step.element_bytes});
      bytes += static_cast<double>(round_up(scatters.targets.back().bytes, line_bytes));
    }
  }
  if (stored.empty()) return;

  // A copy is cleared, added to, and then read.
  const Machine& machine = target.machine;
  const double affordable = cycles / machine.threshold(2 * machine.write_cycles(Level::l3) +
                                                       machine.read_cycles(Level::l3));
  const double cheap =
      std::min(cheap_share * affordable, std::max(most_cheap_copies * bytes, small_bytes));
  const double room =
      std::min({std::max(cheap, std::min(dear_share * affordable, bytes)),
                bytes * static_cast<double>(planned.partials - 1),
                subtree.copied_elements * static_cast<double>(size_of(tensors.arithmetic()))});
  scatters.room_bytes = static_cast<std::int64_t>(room);
  scatters.cheap_bytes = static_cast<std::int64_t>(std::min(cheap, room));
  scatters.copies = storage.add_for_wave(scatters.room_bytes);
  planned.scatters = std::make_unique<PlannedScatters>(std::move(scatters));
}

}  // namespace einloom::detail
