#include "plan/maps/step.hpp"

#include "choose/maps/tiling.hpp"

namespace einloom::detail {
namespace {

Reals reals_of(const MapNest& nest, int tensor) {
  const MapTensor& own = nest.tensors[tensor];
  Nest alone;
  alone.descriptors[side_b] = own.descriptor;
  for (const int axis : nest.by_stride(tensor))
    alone.axes.push_back(
        {nest.axes[axis].extent, {0, nest.axes[axis].stride[tensor] / own.element_bytes(), 0}, {}});
  normalise(alone);
  return reals_of(alone, side_b);
}

}  // namespace

void plan_map_step(const Subtree& subtree, int index, const Tensors& tensors,
                   const Extents& extents, const Target& target, const PlannedEinsum& plan,
                   Storage& storage, PlacedStep& placed) {
  const Graph& graph = tensors.graph();
  const Operation& operation = subtree.operations[index];
  MapNest nest = tensors.map_nest_of(operation, extents, plan.is_extended);
  auto map = std::make_unique<PlacedMap>();
  for (const int tensor : graph.inputs_of(operation)) {
    const auto number = static_cast<int>(map->inputs.size());
    MapTensor& own = nest.tensors[number];
    if (storage.is_near(tensor, subtree, operation, false)) own.descriptor.bytes_since_use = 0;
    PlacedMap::Input& input = map->inputs.emplace_back(
        PlacedMap::Input{own.is_counter ? Place{Place::Kind::counter} : storage.place(tensor),
                         graph.stored(tensor)});
    for (const Slice& slice : subtree.slices) {
      std::int64_t stride = 0;
      for (const Label label : slice.labels) stride += tensors.stride(tensor, label) * slice.chunk;
      input.piece_strides.push_back(
          input.place.kind == Place::Kind::local ? 0 : stride * own.element_bytes());
    }
    if (is_inexact(own.descriptor.stored) && !own.is_counter && !plan.is_extended)
      input.reals = reals_of(nest, number);
  }
  if (storage.is_near(operation.c, subtree, operation, true))
    nest.tensors.back().descriptor.bytes_since_use = 0;
  map->step = emit_map(nest, choose_tile(nest, target), !placed.adds,
                       placed.adds || placed.sums_pieces, target);
  map->elements = elements_with(graph.labels_of(operation), extents);
  if (const MapStep& step = map->step; step.splits > 1)
    map->parts = storage.add_local(index, index, step.tasks() * step.part_bytes);
  placed.work = std::move(map);
}

}  // namespace einloom::detail
