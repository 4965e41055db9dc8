#include "plan/maps/step.hpp"

#include "choose/maps/tiling.hpp"

namespace einloom::detail {

std::vector<PlacedInput> place_inputs(const Subtree& subtree, const Operation& operation,
                                      const Tensors& tensors, const Storage& storage,
                                      MapNest& nest) {
  const Graph& graph = tensors.graph();
  const auto note_distance = [&](int tensor, bool is_written, Descriptor& descriptor) {
    const int whole = graph.has_ties(tensor) ? graph.stored(tensor) : tensor;
    const double bytes =
        graph.size_of(graph.labels[whole]) * static_cast<double>(size_of(descriptor.stored));
    if (!storage.is_local(tensor))
      descriptor.bytes_since_use = std::max(descriptor.bytes_since_use, bytes);
    if (storage.is_near(tensor, subtree, operation, is_written)) descriptor.bytes_since_use = 0;
  };
  std::vector<PlacedInput> inputs;
  for (const int tensor : graph.inputs_of(operation)) {
    MapTensor& own = nest.tensors[inputs.size()];
    note_distance(tensor, false, own.descriptor);
    PlacedInput& input = inputs.emplace_back(
        PlacedInput{own.is_counter ? Place{Place::Kind::counter} : storage.place(tensor),
                    graph.stored(tensor)});
    input.place.offset = tensors.offset_bytes(tensor);
    for (const Slice& slice : subtree.slices) {
      input.piece_strides.push_back(
          tensors.piece_stride(tensor, slice, input.place.kind == Place::Kind::local) *
          own.element_bytes());
    }
  }
  note_distance(operation.c, true, nest.tensors.back().descriptor);
  return inputs;
}

void plan_map_step(const Subtree& subtree, int index, const Tensors& tensors,
                   const Extents& extents, const Target& target, const PlannedEinsum& plan,
                   Storage& storage, PlacedStep& placed) {
  const Operation& operation = subtree.operations[index];
  MapNest nest = tensors.map_nest_of(operation, extents, plan.is_extended);
  placed.inputs = place_inputs(subtree, operation, tensors, storage, nest);
  for (int input = 0; input < nest.result(); ++input) {
    const MapTensor& own = nest.tensors[input];
    if (is_inexact(own.descriptor.stored) && !own.is_counter && !plan.is_extended)
      placed.inputs[input].reals = reals_of(nest.alone(input), side_b);
  }
  auto map = std::make_unique<PlacedMap>();
  map->step = emit_map(nest, choose_tile(nest, target), !placed.adds,
                       placed.adds || placed.sums_pieces, target);
  map->elements = elements_with(tensors.graph().labels_of(operation), extents);
  if (const MapStep& step = map->step; step.splits > 1)
    map->parts = storage.add_local(index, index, step.tasks() * step.part_bytes);
  placed.work = std::move(map);
}

}  // namespace einloom::detail
