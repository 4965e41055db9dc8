// What a step needs to compute half of a symmetric c.

#include "choose/policies.hpp"
#include "core/dtypes.hpp"
#include "emit/parts.hpp"

namespace einloom::detail {
namespace {

/// The one axis of a group, or -1.
int only_axis(const Nest& nest, Group group) {
  if (std::ranges::count(nest.axes, group, &Axis::group) != 1) return -1;
  return static_cast<int>(std::ranges::find(nest.axes, group, &Axis::group) - nest.axes.begin());
}

}  // namespace

void add_triangle(const Scheme& scheme, const Chunks& full, const Target& target, Step& step) {
  const Nest& nest = *scheme.nest;
  if (!nest.may_be_symmetric || scheme.sweeps || scheme.has_stream_buffer()) return;
  const int row = only_axis(nest, row_group);
  const int column = only_axis(nest, column_group);
  const Descriptor& a = nest.descriptors[side_a];
  const Descriptor& b = nest.descriptors[side_b];
  if (row < 0 || column < 0 || nest.axes[row].stride[side_a] != nest.axes[column].stride[side_b] ||
      a.stored != b.stored || a.via != b.via ||
      !is_worth_mirroring(scheme, step.splits, target.machine))
    return;

  const int bytes = nest.element_bytes[side_c];
  const bool has_vectors =
      scheme.lane_group == column_group && (scheme.contiguous_axes > 0 || scheme.straddles);
  step.triangle = std::make_unique<Triangle>(
      Triangle{nest.axes[row].extent,
               full[column],
               has_vectors ? scheme.lanes : 1,
               nest.axes[row].stride[side_c] * bytes,
               nest.axes[column].stride[side_c] * bytes,
               bytes,
               a.conjugated != b.conjugated && is_complex(nest.descriptors[side_c].stored),
               {}});
  Triangle& triangle = *step.triangle;
  for (const Axis& axis : nest.axes) {
    if (axis.group == batch_group)
      triangle.batches.push_back({axis.extent, {0, 0, axis.stride[side_c] * bytes}});
  }
  triangle.batches.push_back({step.splits, {0, 0, step.split_bytes}});
  for (TileLoop& loop : step.output_loops) {
    if (loop.group == row_group) loop.lead = full[row];
    if (loop.group == column_group) loop.lead = -full[column];
  }
}

}  // namespace einloom::detail
