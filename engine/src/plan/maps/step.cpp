#include "plan/maps/step.hpp"

#include "choose/maps/tiling.hpp"

namespace einloom::detail {

void plan_map_step(const Subtree& subtree, int index, const Tensors& tensors,
                   const Extents& extents, const Target& target, const PlannedEinsum& plan,
                   Storage& storage, PlacedStep& placed) {
  const Graph& graph = tensors.graph();
  const Operation& operation = subtree.operations[index];
  MapNest nest = tensors.map_nest_of(operation, extents, plan.is_extended);
  const auto note_distance = [&](int tensor, bool is_written, Descriptor& descriptor) {
    const double whole =
        graph.size_of(graph.labels[tensor]) * static_cast<double>(size_of(descriptor.stored));
    if (!storage.is_local(tensor))
      descriptor.bytes_since_use = std::max(descriptor.bytes_since_use, whole);
    if (storage.is_near(tensor, subtree, operation, is_written)) descriptor.bytes_since_use = 0;
  };
  auto map = std::make_unique<PlacedMap>();
  for (const int tensor : graph.inputs_of(operation)) {
    const auto number = static_cast<int>(map->inputs.size());
    MapTensor& own = nest.tensors[number];
    note_distance(tensor, false, own.descriptor);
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
      input.reals = reals_of(nest.alone(number), side_b);
  }
  note_distance(operation.c, true, nest.tensors.back().descriptor);
  map->step = emit_map(nest, choose_tile(nest, target), !placed.adds,
                       placed.adds || placed.sums_pieces, target);
  map->elements = elements_with(graph.labels_of(operation), extents);
  if (const MapStep& step = map->step; step.splits > 1)
    map->parts = storage.add_local(index, index, step.tasks() * step.part_bytes);
  placed.work = std::move(map);
}

}  // namespace einloom::detail
