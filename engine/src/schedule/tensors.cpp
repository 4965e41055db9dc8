#include "schedule/tensors.hpp"

#include <cstdlib>
#include <utility>

#include "core/text.hpp"
#include "ir/formulas.hpp"

namespace einloom::detail {

/// So that offsets, and sums of a few, fit in 63 bits.
constexpr double max_temporary_bytes = 0x1p60;

/// By design: of what a map reads of a tensor. Shifts further apart are taken to share no lines.
constexpr double trailing_share = 0.5;

DType temporary_dtype(DType compute_dtype) {
  return compute_dtype == DType::boolean ? compute_dtype : arithmetic_for(compute_dtype);
}

Tensors::Tensors(const Graph& graph, DType compute_dtype, Semiring semiring)
    : graph_(graph), arithmetic_(arithmetic_for(compute_dtype)), semiring_(semiring) {
  const DType temporary = real_of(temporary_dtype(compute_dtype));
  layouts_.assign(graph.labels.size(), {{temporary, temporary}, {}});
  for (const auto& [tensor, stored] : graph.storages)
    layouts_[tensor].descriptor = {stored, is_inexact(stored) ? stored : temporary};
}

void Tensors::widen_for(const Operation& operation) {
  const int made = graph_.stored(operation.c);
  if (!is_complex(arithmetic_) || !graph_.is_temporary(made) || graph_.storages.contains(made))
    return;
  const auto has_parts = [&](int tensor) { return is_complex((*this)[tensor].descriptor.stored); };
  if (operation.map >= 0 ? is_complex(graph_.maps[operation.map].map->root().type)
                         : std::ranges::any_of(graph_.inputs_of(operation), has_parts))
    (*this)[made].descriptor = {arithmetic_, arithmetic_};
}

std::int64_t Tensors::stride(int tensor, Label label) const {
  if (tensor == no_tensor) return 0;
  const Labels& axes = graph_.axes_of(tensor);
  std::int64_t stride = 0;
  const std::vector<Affine>& subscripts = graph_.alias(tensor).subscripts;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    stride += (subscripts.empty() ? (axes[axis] == label ? 1 : 0) : subscripts[axis].times(label)) *
              (*this)[tensor].strides[axis];
  }
  return stride;
}

std::int64_t Tensors::piece_stride(int tensor, const Slice& slice, bool is_local) const {
  const std::vector<Affine>& subscripts = graph_.alias(tensor).subscripts;
  if (const std::int64_t elements = (*this)[tensor].piece_elements; elements > 0)
    return meet(graph_.labels[tensor], slice.labels) ? elements : 0;
  std::int64_t all = 0;
  for (const Label label : slice.labels) {
    if (!is_local) all += stride(tensor, label);
    for (std::size_t axis = 0; is_local && axis < subscripts.size(); ++axis) {
      if (graph_.alias(tensor).is_tied(axis))
        all += subscripts[axis].times(label) * (*this)[tensor].strides[axis];
    }
  }
  return all * slice.chunk;
}

std::int64_t Tensors::offset_bytes(int tensor) const {
  const std::vector<Affine>& subscripts = graph_.alias(tensor).subscripts;
  std::int64_t offset = 0;
  for (std::size_t axis = 0; axis < subscripts.size(); ++axis)
    offset += subscripts[axis].constant * (*this)[tensor].strides[axis];
  return offset * static_cast<std::int64_t>(size_of((*this)[tensor].descriptor.stored));
}

Labels Tensors::axis_order(int tensor) const {
  if (!graph_.has_ties(tensor)) return memory_order(tensor);
  Labels order = first_labels(graph_.axes_of(tensor).size());
  std::ranges::stable_sort(order, {}, [&](int x) { return std::abs((*this)[tensor].strides[x]); });
  for (Label& label : order) label = graph_.axes_of(tensor)[label];
  return order;
}

Labels Tensors::memory_order(int tensor) const {
  Labels order = graph_.labels[tensor];
  // An index array's labels have no stride, and may lead anywhere.
  std::ranges::sort(order, {}, [&](Label label) {
    const std::int64_t step = std::abs(stride(tensor, label));
    return std::pair(step == 0 ? INT64_MAX : step, label);
  });
  return order;
}

std::size_t Tensors::lay_out(int tensor, const Labels& order, const Extents& extents) {
  const Labels& axes = graph_.axes_of(tensor);
  TensorLayout& layout = (*this)[tensor];
  auto bytes = static_cast<double>(size_of(layout.descriptor.stored));
  for (const Label label : axes) bytes *= static_cast<double>(extents[label]);
  if (bytes > max_temporary_bytes)
    fail(ErrorKind::memory, "the plan needs a temporary of ", bytes_text(bytes));

  layout.strides.assign(axes.size(), 0);
  layout.is_laid_out = true;
  std::int64_t elements = 1;
  for (const Label label : order) {
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      if (axes[axis] == label)
        layout.strides[axis] = std::exchange(elements, elements * extents[label]);
    }
  }
  for (std::size_t axis = axes.size(); axis-- > 0;) {
    if (graph_.alias(tensor).is_tied(axis))
      layout.strides[axis] = std::exchange(elements, elements * extents[axes[axis]]);
  }
  return elements * size_of(layout.descriptor.stored);
}

Nest Tensors::nest_of(const Operation& operation, const Extents& extents) const {
  const PerSide<int> tensors{operation.a, operation.b, operation.c};
  Nest nest;
  nest.semiring = semiring_;
  nest.has_a = operation.a != no_tensor;
  const bool is_real = !is_complex((*this)[operation.c].descriptor.via);
  nest.arithmetic = is_real ? real_of(arithmetic_) : arithmetic_;
  for (const Side side : all_sides) {
    if (tensors[side] == no_tensor) continue;
    EINLOOM_INVARIANT((*this)[tensors[side]].is_laid_out);
    Descriptor& descriptor = nest.descriptors[side] = (*this)[tensors[side]].descriptor;
    if (is_real) descriptor.via = real_of(descriptor.via);
    if (graph_.is_alias(tensors[side]) && graph_.aliases[tensors[side]].conjugated)
      descriptor.conjugated = is_complex(descriptor.stored) && !descriptor.conjugated;
  }
  for (const Label label : graph_.labels_of(operation)) {
    if (extents[label] == 1) continue;
    nest.axes.push_back({extents[label], {}, {}});
    for (const Side side : all_sides) nest.axes.back().stride[side] = stride(tensors[side], label);
  }
  normalise(nest);
  return nest;
}

MapNest Tensors::map_nest_of(const Operation& operation, const Extents& extents,
                             bool is_extended) const {
  MapNest nest{operation.map < 0 ? nullptr : graph_.maps[operation.map].map.get()};
  const TensorList all = graph_.tensors_of(operation);
  for (const int tensor : all) {
    EINLOOM_INVARIANT((*this)[tensor].is_laid_out);
    const bool is_temporary = graph_.is_temporary(graph_.stored(tensor));
    Descriptor descriptor = (*this)[tensor].descriptor;
    if (is_temporary) descriptor.via = descriptor.stored;
    nest.tensors.push_back(
        {descriptor, graph_.is_counter(graph_.stored(tensor)), is_extended && is_temporary});
  }
  for (const Label label : graph_.labels_of(operation)) {
    MapAxis& axis = nest.axes.emplace_back(MapAxis{extents[label], {}});
    for (int index = 0; index < all.size(); ++index)
      axis.stride.push_back(stride(all[index], label) * nest.tensors[index].element_bytes());
  }
  merge_axes(nest);
  for (int index = 0; index + 1 < all.size() && operation.map >= 0; ++index) {
    for (int other = 0; other + 1 < all.size() && graph_.has_ties(all[index]); ++other) {
      const auto is_alike = [&](const MapAxis& x) { return x.stride[index] == x.stride[other]; };
      const std::int64_t lead = offset_bytes(all[other]) - offset_bytes(all[index]);
      if (graph_.stored(all[other]) == graph_.stored(all[index]) && lead > 0 &&
          static_cast<double>(lead) < trailing_share * nest.bytes(index) &&
          std::ranges::all_of(nest.axes, is_alike))
        nest.tensors[index].is_trailing = true;
    }
  }
  return nest;
}

IndexedNest Tensors::indexed_nest_of(const Operation& operation, const Extents& extents,
                                     bool is_extended) const {
  const IndexedOperation& own = graph_.indexed[operation.indexed];
  IndexedNest nest{map_nest_of(operation, extents, is_extended), own.factors, own.matrix, semiring_,
                   graph_.alias(operation.c).coefficient.number.real()};
  const TensorList all = graph_.tensors_of(operation);
  for (const auto [position, array, counter, shift, last] : own.lookups) {
    IndexedNest::Position& lookup =
        nest.positions.emplace_back(IndexedNest::Position{array, counter, {shift, last}});
    for (int index = 0; index < all.size(); ++index)
      lookup.stride.push_back(stride(all[index], position) * nest.tensors[index].element_bytes());
  }
  return nest;
}

}  // namespace einloom::detail
