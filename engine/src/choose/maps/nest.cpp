#include "choose/maps/nest.hpp"

#include <cstdlib>

namespace einloom::detail {

bool MapNest::reduces() const { return std::ranges::any_of(axes, &MapAxis::is_reduced); }

double MapNest::bytes(int tensor) const {
  auto all = static_cast<double>(tensors[tensor].element_bytes());
  for (const MapAxis& axis : axes)
    all *= axis.stride[tensor] != 0 ? static_cast<double>(axis.extent) : 1;
  return tensors[tensor].is_counter ? 0 : all;
}

double MapNest::footprint(int tensor) const {
  double all = 0;
  for (int other = 0; other <= result(); ++other) all += bytes(other);
  return std::max(all, tensors[tensor].descriptor.bytes_since_use);
}

Nest MapNest::alone(int tensor) const {
  Nest nest;
  nest.descriptors[side_b] = tensors[tensor].descriptor;
  const std::int64_t unit = nest.element_bytes[side_b] =
      static_cast<int>(tensors[tensor].element_bytes());
  for (const MapAxis& axis : axes)
    nest.axes.push_back({axis.extent, {0, axis.stride[tensor] / unit, 0}, {}});
  nest.by_stride[side_b] = by_stride(tensor);
  return nest;
}

std::int64_t MapTile::chunk_of(const MapNest& nest, int axis) const {
  const auto* const loop = std::ranges::find(loops, axis, &MapLoop::axis);
  return loop == loops.end() ? nest.axes[axis].extent : loop->chunk;
}

AxisList MapNest::by_stride(int tensor) const {
  AxisList order;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (axes[axis].stride[tensor] != 0) order.push_back(axis);
  }
  order.sort_by([&](int axis) { return std::abs(axes[axis].stride[tensor]); });
  return order;
}

void merge_axes(MapNest& nest) {
  std::vector<MapAxis>& axes = nest.axes;
  for (std::size_t inner = 0; inner < axes.size(); ++inner) {
    if (nest.map != nullptr && nest.map->has_fixed_order && axes[inner].is_reduced()) continue;
    for (std::size_t outer = 0; outer < axes.size(); ++outer) {
      const auto continues = [&](std::int64_t mine, std::int64_t next) {
        return mine * axes[inner].extent == next;
      };
      if (outer == inner || axes[inner].extent == 1 || axes[outer].extent == 1 ||
          !std::ranges::equal(axes[inner].stride, axes[outer].stride, continues))
        continue;
      axes[inner].extent *= std::exchange(axes[outer].extent, 1);
      outer = SIZE_MAX;  // Another may continue it now.
    }
  }
  std::erase_if(axes, [](const MapAxis& axis) { return axis.extent == 1; });
}

std::optional<std::int64_t> TileSide::stride_in(const MapNest& nest, int tensor) const {
  const std::int64_t first = axes.empty() ? 0 : nest.axes[axes[0]].stride[tensor];
  std::int64_t next = first;
  for (const int axis : axes) {
    if (nest.axes[axis].stride[tensor] != next) return std::nullopt;
    next *= nest.axes[axis].extent;
  }
  return first;
}

Variation variation_of(const MapNest& nest, const MapTile& tile, int tensor) {
  Variation found{tile.lanes.stride_in(nest, tensor) != 0, tile.rows.stride_in(nest, tensor) != 0};
  // A side's own loop changes its length at the edge.
  for (const MapLoop& loop : tile.loops) {
    if (nest.axes[loop.axis].stride[tensor] != 0 ||
        (found.has_lanes && loop.axis == tile.lanes.last()) ||
        (found.has_rows && loop.axis == tile.rows.last()))
      break;
    ++found.steady_loops;
  }
  return found;
}

bool is_in_reach(const MapNest& nest, const MapTile& tile, int tensor) {
  const std::optional<std::int64_t> lane = tile.lanes.stride_in(nest, tensor);
  return (lane == 0 || lane == nest.tensors[tensor].element_bytes()) &&
         tile.rows.stride_in(nest, tensor).has_value();
}

MapTile kept_tile(const MapNest& nest, const MapTile& tile) {
  if (!tile.lanes.is_reduced(nest)) return {tile.lanes, {}};
  return {tile.rows.is_reduced(nest) ? TileSide{} : tile.rows, {}};
}

}  // namespace einloom::detail
