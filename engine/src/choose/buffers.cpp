#include "choose/buffers.hpp"

#include <numeric>

namespace einloom::detail {
namespace {

// Fitted on Zen 5.
constexpr std::int64_t crowding_row_bytes = 512;  // Such rows fall in a few sets of L1.
constexpr int vectors_worth_padding = 4;
constexpr double rows_worth_panels = 4;
constexpr double summands_worth_panels = 16;
constexpr double least_panels = 1.5;
constexpr int vectors_worth_turning_a = 16;  // Of columns, each of which reads a again.

/// An axis in parts of `length`, which lie `hop` apart.
struct AxisSplit {
  int axis = -1;
  std::int64_t length = 1;
  Hop hop{};

  /// Shortens the chunk to one whole part, or to the rest. Returns the number of whole parts, or
  /// -1 if that leaves nothing.
  std::int64_t take(Chunks& chunks, bool rest) const {
    if (axis < 0) return rest ? -1 : 1;
    const std::int64_t wholes = chunks[axis] / length;
    chunks[axis] = rest ? chunks[axis] % length : wholes > 0 ? length : 0;
    return chunks[axis] > 0 ? wholes : -1;
  }
};

std::int64_t padded_row(std::int64_t elements, const Scheme& scheme, Side side) {
  if (elements <= scheme.lanes) return elements;
  const std::int64_t element_bytes = scheme.unit_bytes[side];
  const std::int64_t row = round_up(elements, scheme.lanes);
  return row * element_bytes % crowding_row_bytes == 0 ? row + line_bytes / element_bytes : row;
}

/// Sets the lane axes' strides and returns the elements they span.
std::int64_t lay_out_lanes(const Scheme& scheme, const Chunks& chunks, Buffer& buffer) {
  const LaneRuns runs = lane_runs(scheme, chunks);
  std::int64_t length = 1;
  for (int place = 0; place < scheme.lane_axes.size(); ++place) {
    if (place == runs.axes && length > scheme.lanes && !spans_runs(scheme, runs)) {
      length = round_up(length, scheme.lanes);
    }
    buffer.stride[scheme.lane_axes[place]] = length;
    length *= chunks[scheme.lane_axes[place]];
  }
  return length;
}

/// Cuts the outermost lane axis, if the tile is wide and deep enough to gain by that.
Buffer::Panels choose_panels(const Scheme& scheme, const Chunks& full, const Buffer& buffer) {
  const Nest& nest = *scheme.nest;
  if (scheme.sweeps || nest.extent[row_group] < rows_worth_panels ||
      nest.extent[summand_group] < summands_worth_panels)
    return {};
  int cut = -1;
  for (const int index : scheme.lane_axes) {
    if (full[index] == 1) continue;
    // An inner axis cut short at an edge would change the panels' width.
    if (cut >= 0 && nest.axes[cut].extent % full[cut] != 0) return {};
    cut = index;
  }
  if (cut < 0) return {};
  const std::int64_t inner = buffer.stride[cut];
  const std::int64_t grain = scheme.lanes / std::gcd<std::int64_t>(inner, scheme.lanes);
  const std::int64_t count = round_up(divide_up(scheme.panel_vectors * scheme.lanes, inner), grain);
  if (static_cast<double>(full[cut]) < least_panels * static_cast<double>(count)) return {};
  return {cut, count, count * inner};
}

}  // namespace

Buffer lay_out_buffer(const Scheme& scheme, Side side, const Chunks& full, const Chunks& chunks) {
  const Nest& nest = *scheme.nest;
  Buffer buffer{{nest.axes.size(), 0}};
  if (side != side_c) {
    buffer.depth = scheme.depth;
    buffer.deep_axis = scheme.deep_axis;
  }
  AxisList rest = nest.by_stride[side];
  bool padded = scheme.has_lanes(side);
  if (padded) {
    const std::int64_t longest = lay_out_lanes(scheme, full, buffer);
    if (side == side_b && scheme.lane_group == column_group)
      buffer.panels = choose_panels(scheme, full, buffer);
    buffer.elements =
        padded_row(buffer.panels.axis < 0 ? longest : buffer.panels.width, scheme, side);
    if (&chunks != &full) lay_out_lanes(scheme, chunks, buffer);
  } else if (side == side_a &&
             nest.extent[column_group] >= vectors_worth_turning_a * scheme.lanes) {
    // Each row is read many times over, which repays a transpose that makes it contiguous.
    rest.sort_by([&](int index) { return nest.axes[index].group != summand_group; });
  }
  // A matrix unit reads the words, and then the rows, at one stride each.
  const bool is_for_matrix_unit = scheme.on_matrix_unit && side != side_c;
  if (is_for_matrix_unit) {
    rest.sort_by([&](int index) {
      const Axis& axis = nest.axes[index];
      return std::pair(-axis.group, std::abs(axis.stride[side_a]));
    });
  }
  for (const int index : rest) {
    if (buffer.stride[index] != 0 || full[index] == 1) continue;
    if (!padded && (is_for_matrix_unit ? nest.axes[index].group != summand_group
                                       : buffer.elements >= vectors_worth_padding * scheme.lanes)) {
      buffer.elements = padded_row(buffer.elements, scheme, side);
      padded = true;
    }
    buffer.stride[index] = buffer.elements;
    buffer.elements *= scheme.units(index, full[index]);
  }
  if (Buffer::Panels& panels = buffer.panels; panels.axis >= 0) {
    panels.stride = padded_row(buffer.elements, scheme, side);
    buffer.elements = panels.stride * divide_up(full[panels.axis], panels.count);
  }
  return buffer;
}

Buffer lay_out_stream_buffer(const Nest& nest, const Chunks& full) {
  Buffer buffer{{nest.axes.size(), 0}};
  const std::int64_t line = line_bytes / nest.element_bytes[side_c];
  bool in_run = true;
  for (const int index : nest.by_stride[side_c]) {
    if (in_run && full[index] > 1 && nest.axes[index].stride[side_c] != buffer.elements) {
      in_run = false;
      if (buffer.elements > line) buffer.elements = (divide_up(buffer.elements, line) | 1) * line;
    }
    buffer.stride[index] = buffer.elements;
    buffer.elements *= full[index];
  }
  return buffer;
}

Box buffer_box(const Nest& nest, Side side, const Chunks& chunks, const Buffer& buffer,
               bool unpacks) {
  Box box;
  box.element_bytes = nest.element_bytes[side];
  box.writes_in_order = unpacks;
  for (int index = 0; index < nest.axes.size(); ++index) {
    if (buffer.stride[index] == 0 || chunks[index] == 1) continue;
    const std::int64_t far = nest.axes[index].stride[side] * box.element_bytes;
    const std::int64_t near =
        (index == buffer.deep_axis ? 1 : buffer.stride[index] * buffer.depth) * box.element_bytes;
    box.axes.push_back({chunks[index], unpacks ? near : far, unpacks ? far : near});
  }
  return box;
}

void for_each_packing_box(const Nest& nest, Side side, const Chunks& chunks, const Buffer& buffer,
                          const std::function<void(const Box&)>& visit) {
  const auto [axis, count, width, stride] = buffer.panels;
  const std::int64_t bytes = nest.element_bytes[side];
  const std::int64_t word_bytes = buffer.depth * bytes;
  std::array<AxisSplit, 2> cuts;
  if (axis >= 0)
    cuts[0] = {axis, count, {count * nest.axes[axis].stride[side] * bytes, stride * word_bytes}};
  if (const int deep = buffer.deep_axis; deep >= 0) {
    cuts[1] = {deep,
               buffer.depth,
               {nest.axes[deep].stride[side] * word_bytes, buffer.stride[deep] * word_bytes}};
  }
  for (int rests = 0; rests < 4; ++rests) {
    Chunks part = chunks;
    const std::array<std::int64_t, 2> wholes{cuts[0].take(part, rests % 2 == 1),
                                             cuts[1].take(part, rests / 2 == 1)};
    if (wholes[0] < 0 || wholes[1] < 0) continue;
    Box box = buffer_box(nest, side, part, buffer, false);
    for (int index = 0; index < 2; ++index) {
      const Hop hop = cuts[index].hop;
      if ((rests >> index & 1) != 0) {
        box.origin.from += wholes[index] * hop.from;
        box.origin.to += wholes[index] * hop.to;
      } else if (wholes[index] > 1) {
        box.axes.push_back({wholes[index], hop.from, hop.to});
      }
    }
    visit(box);
  }
}

Box copy_box(const Nest& nest, const Chunks& chunks) {
  Box box;
  box.element_bytes = nest.element_bytes[side_c];
  box.writes_in_order = true;
  for (int index = 0; index < nest.axes.size(); ++index) {
    const PerSide<std::int64_t>& stride = nest.axes[index].stride;
    box.axes.push_back(
        {chunks[index], stride[side_b] * box.element_bytes, stride[side_c] * box.element_bytes});
  }
  return box;
}

void price_moves(Scheme& scheme, const Chunks& chunks, const Machine& machine) {
  const Nest& nest = *scheme.nest;
  if (scheme.copies) scheme.move_cycles[side_c] = move_cycles(copy_box(nest, chunks), machine);
  for (const Side side : all_sides) {
    if (!scheme.packed[side]) continue;
    const Buffer buffer = lay_out_buffer(scheme, side, chunks, chunks);
    double cycles = 0;
    const auto price_first = [&](const Box& box) {
      if (cycles == 0) cycles = move_cycles(box, machine);
    };
    if (side == side_c) {
      price_first(buffer_box(nest, side, chunks, buffer, true));
    } else {
      for_each_packing_box(nest, side, chunks, buffer, price_first);
    }
    // The price is for elements that become 4 bytes.
    if (scheme.converts[side]) cycles += machine.prices.conversion / buffer.depth;
    if (scheme.format == InputFormat::bfloat16_pairs && side != side_c)
      cycles += machine.prices.move_vector / (scheme.lanes * scheme.depth);  // For the exponents.
    scheme.move_cycles[side] = cycles;
  }
}

}  // namespace einloom::detail
