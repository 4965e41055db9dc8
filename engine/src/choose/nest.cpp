#include "choose/nest.hpp"

#include <cstdlib>
#include <utility>

#include "core/dtypes.hpp"

namespace einloom::detail {
namespace {

Group group_of(const Axis& axis) {
  if (axis.stride[side_c] == 0) return summand_group;
  if (axis.stride[side_a] == 0) return column_group;
  return axis.stride[side_b] == 0 ? row_group : batch_group;
}

std::int64_t leading_stride(const Axis& axis) {
  if (axis.stride[side_c] != 0) return axis.stride[side_c];
  return axis.stride[side_b] != 0 ? axis.stride[side_b] : axis.stride[side_a];
}

bool continues(const Axis& inner, const Axis& outer) {
  return std::ranges::all_of(all_sides, [&](Side side) {
    std::int64_t end = 0;
    return !__builtin_mul_overflow(inner.stride[side], inner.extent, &end) &&
           end == outer.stride[side];
  });
}

void merge_axes(PerAxis<Axis>& axes) {
  axes.sort_by([](const Axis& axis) { return std::pair(axis.group, leading_stride(axis)); });
  int kept = 0;
  for (const Axis& axis : axes) {
    if (axis.extent == 1) continue;
    if (kept > 0 && continues(axes[kept - 1], axis)) {
      axes[kept - 1].extent *= axis.extent;
    } else {
      axes[kept++] = axis;
    }
  }
  axes.truncate(kept);
}

}  // namespace

DType arithmetic_for(DType compute_dtype) {
  // A bool is an OR of ANDs, and a float sum of zeros and ones never wraps back to 0.
  if (compute_dtype == DType::boolean || is_half(compute_dtype)) return DType::float32;
  if (is_inexact(compute_dtype)) return compute_dtype;
  return size_of(compute_dtype) == 8 ? DType::int64 : DType::int32;
}

bool same_bits(DType first, DType second) {
  const auto is_integer = [](DType t) { return is_signed_integer(t) || is_unsigned_integer(t); };
  return first == second ||
         (is_integer(first) && is_integer(second) && size_of(first) == size_of(second));
}

void normalise(Nest& nest) {
  for (Axis& axis : nest.axes) {
    axis.group = group_of(axis);
    if (leading_stride(axis) >= 0) continue;
    for (const Side side : all_sides) {
      nest.origin[side] += axis.stride[side] * (axis.extent - 1);
      axis.stride[side] = -axis.stride[side];
    }
  }
  merge_axes(nest.axes);

  nest.extent.fill(1);
  for (const Axis& axis : nest.axes) nest.extent[axis.group] *= static_cast<double>(axis.extent);
  for (const Side side : all_sides) {
    const bool present = side != side_a || nest.has_a;
    const Descriptor& descriptor = nest.descriptors[side];
    nest.element_bytes[side] = static_cast<int>(size_of(descriptor.stored));
    nest.converts[side] = present && !(same_bits(descriptor.stored, descriptor.via) &&
                                       same_bits(descriptor.via, nest.arithmetic));
    nest.elements[side] = present ? 1 : 0;
    nest.by_stride[side].truncate(0);
    for (int index = 0; index < nest.axes.size(); ++index) {
      if (nest.axes[index].stride[side] == 0) continue;
      nest.by_stride[side].push_back(index);
      nest.elements[side] *= static_cast<double>(nest.axes[index].extent);
    }
    nest.by_stride[side].sort_by(
        [&](int index) { return std::abs(nest.axes[index].stride[side]); });
  }
  nest.may_be_symmetric = nest.extent[row_group] > 1 &&
                          nest.extent[row_group] == nest.extent[column_group] &&
                          std::ranges::all_of(nest.axes, [](const Axis& axis) {
                            return axis.group == row_group || axis.group == column_group ||
                                   axis.stride[side_a] == axis.stride[side_b];
                          });
}

Nest swapped(const Nest& nest) {
  Nest result = nest;
  const auto exchange = [](auto& per_side) { std::swap(per_side[side_a], per_side[side_b]); };
  for (Axis& axis : result.axes) {
    exchange(axis.stride);
    axis.group = group_of(axis);
  }
  exchange(result.descriptors);
  exchange(result.origin);
  exchange(result.by_stride);
  exchange(result.elements);
  exchange(result.element_bytes);
  exchange(result.converts);
  result.extent.fill(1);
  for (const Axis& axis : result.axes)
    result.extent[axis.group] *= static_cast<double>(axis.extent);
  return result;
}

TileRuns runs_of(const Nest& nest, Side side, const Chunks& chunks) {
  TileRuns runs{0, nest.element_bytes[side]};
  for (const int index : nest.by_stride[side]) {
    const std::int64_t stride = nest.axes[index].stride[side] * nest.element_bytes[side];
    if (runs.count == 1 && std::abs(stride) < runs.bytes + line_bytes) {
      runs.bytes += std::abs(stride) * (chunks[index] - 1);
      runs.first += std::min<std::int64_t>(stride, 0) * (chunks[index] - 1);
      ++runs.leading_axes;
    } else if (runs.count == 1 && chunks[index] == 1) {
      ++runs.leading_axes;
    } else {
      runs.count *= chunks[index];
    }
  }
  return runs;
}

}  // namespace einloom::detail
