#include "emit/slots.hpp"

#include <cstdlib>
#include <span>

#include "core/dtypes.hpp"

namespace einloom::detail {
namespace {

/// Repeats the first `filled` slots along each of `axes`, innermost first.
void repeat(Slot* slots, std::int64_t filled, std::span<const std::uint8_t> axes,
            const Chunks& chunks, const KernelStrides& strides) {
  for (const int axis : axes) {
    const std::int64_t total = filled * chunks[axis];
    const std::int64_t a = strides[side_a][axis];
    const std::int64_t b = strides[side_b][axis];
    const std::int64_t c = strides[side_c][axis];
    for (std::int64_t index = filled; index < total; ++index) {
      const Slot& before = slots[index - filled];
      slots[index] = {before.a + a, before.b + b, before.c + c, before.mask, 0};
    }
    filled = total;
  }
}

std::uint32_t lane_mask(const Scheme& scheme, std::int64_t elements) {
  if (scheme.has_runs()) return 0;
  const int parts = is_complex(scheme.nest->arithmetic) ? 2 : 1;
  return (1U << (std::min<std::int64_t>(elements, scheme.lanes) * parts)) - 1;
}

/// Vectors run unbroken through b's buffer, and each lands in one or two runs of c.
std::span<Slot> straddling_slots(const Scheme& scheme, const LaneRuns& runs, const Chunks& chunks,
                                 const KernelStrides& strides, TableStore& store) {
  const auto bytes = static_cast<std::int64_t>(size_of(scheme.nest->arithmetic));
  Slot* starts = store.make<Slot>(runs.count);
  starts[0] = {};
  repeat(starts, 1, {scheme.lane_axes.begin() + runs.axes, scheme.lane_axes.end()}, chunks,
         strides);

  const std::int64_t total = runs.length * runs.count;
  const std::int64_t count = divide_up(total, scheme.lanes);
  Slot* slots = store.make<Slot>(count);
  for (std::int64_t index = 0; index < count; ++index) {
    const std::int64_t first = index * scheme.lanes;
    const std::int64_t run = first / runs.length;
    const std::int64_t left = (run + 1) * runs.length - first;
    Slot& slot = slots[index];
    slot = {0, first * scheme.unit_bytes[side_b], starts[run].c + (runs.length - left) * bytes,
            lane_mask(scheme, total - first), 0};
    slot.second_run = slot.mask & ~lane_mask(scheme, left);
    if (slot.second_run != 0) slot.a = starts[run + 1].c - left * bytes;
  }
  return {slots, slots + count};
}

std::span<Slot> lane_slots(const Scheme& scheme, const Chunks& chunks, const KernelStrides& strides,
                           TableStore& store) {
  const LaneRuns runs = lane_runs(scheme, chunks);
  if (spans_runs(scheme, runs)) return straddling_slots(scheme, runs, chunks, strides, store);
  const std::int64_t vectors = scheme.has_runs() ? 1 : divide_up(runs.length, scheme.lanes);
  const auto hop = [&](Side side) {
    return scheme.has_lanes(side) ? scheme.unit_bytes[side] * scheme.lanes : 0;
  };
  const PerSide<std::int64_t> hops{hop(side_a), hop(side_b), hop(side_c)};
  const std::uint32_t all_lanes = lane_mask(scheme, scheme.lanes);
  Slot* slots = store.make<Slot>(vectors * runs.count);
  for (std::int64_t index = 0; index < vectors; ++index) {
    slots[index] = {index * hops[side_a], index * hops[side_b], index * hops[side_c], all_lanes, 0};
  }
  slots[vectors - 1].mask = lane_mask(scheme, runs.length - (vectors - 1) * scheme.lanes);
  repeat(slots, vectors, {scheme.lane_axes.begin() + runs.axes, scheme.lane_axes.end()}, chunks,
         strides);
  return {slots, slots + vectors * runs.count};
}

}  // namespace

AxisList walking_order(const Scheme& scheme, Group group, bool packed_too) {
  const Nest& nest = *scheme.nest;
  AxisList order;
  for (int index = 0; index < nest.axes.size(); ++index) {
    if (nest.axes[index].group == group) order.push_back(index);
  }
  if (order.size() < 2) return order;
  const Side leader = std::ranges::max(all_sides, {}, [&](Side side) {
    const bool counts = packed_too || !scheme.packed[side];
    return runs_through(group, side) ? (counts ? nest.bytes(side) : 0) : -1;
  });
  const Side followed = scheme.on_matrix_unit && !packed_too ? side_a : leader;
  order.sort_by([&](int index) { return std::abs(nest.axes[index].stride[followed]); });
  return order;
}

Slots make_slots(const Scheme& scheme, Group group, const Chunks& chunks,
                 const KernelStrides& strides, const Buffer::Panels& panels, TableStore& store) {
  if (group == scheme.lane_group) {
    const std::span<Slot> slots = lane_slots(scheme, chunks, strides, store);
    const std::int64_t bytes = scheme.unit_bytes[side_b];
    for (Slot& slot : panels.axis < 0 ? std::span<Slot>() : slots) {
      slot.b += slot.b / (panels.width * bytes) * (panels.stride - panels.width) * bytes;
    }
    return {slots.data(), std::ssize(slots)};
  }
  const AxisList order = walking_order(scheme, group, false);
  std::int64_t count = 1;
  Chunks units = chunks;
  for (const int axis : order) count *= units[axis] = scheme.units(axis, chunks[axis]);
  Slot* slots = store.make<Slot>(count);
  slots[0] = {0, 0, 0, lane_mask(scheme, scheme.lanes), 0};
  repeat(slots, 1, {order.begin(), order.end()}, units, strides);
  return {slots, count};
}

}  // namespace einloom::detail
