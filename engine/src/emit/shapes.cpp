// The moves and kernel calls that compute a tile.

#include "choose/formats.hpp"
#include "choose/policies.hpp"
#include "choose/tiling.hpp"
#include "emit/parts.hpp"
#include "emit/slots.hpp"

namespace einloom::detail {
namespace {

/// The bytes from each slot to the next in one tensor, or 0 if they vary.
std::int64_t stride_of(Slots slots, std::int64_t Slot::* offset) {
  if (slots.count < 2) return 0;
  const std::int64_t stride = slots.first[1].*offset - slots.first[0].*offset;
  for (std::int64_t index = 2; index < slots.count; ++index) {
    if (slots.first[index].*offset - slots.first[index - 1].*offset != stride) return 0;
  }
  return stride;
}

bool has_adjacent_columns(const BlockCall& call, std::int64_t vector_bytes) {
  for (std::int64_t first = 0; call.width > 1 && first < call.tables.columns.count;
       first += call.width) {
    if (stride_of({call.tables.columns.first + first, call.width}, &Slot::b) != vector_bytes)
      return false;
  }
  return true;
}

class ShapeBuilder {
 public:
  ShapeBuilder(const Scheme& scheme, const TileGrid& grid, const Target& target, Step& step)
      : scheme_(scheme),
        nest_(*scheme.nest),
        inner_(nest_),
        grid_(grid),
        target_(target),
        step_(step) {
    if (!scheme.has_stream_buffer()) return;
    stream_buffer_ = lay_out_stream_buffer(nest_, grid.full());
    for (const int index : nest_.by_stride[side_c])
      inner_.axes[index].stride[side_c] = stream_buffer_.stride[index];
  }

  /// Moves and tables that no edge of `index` touches are those of an earlier shape.
  void add_shape(std::uint32_t index) {
    TileShape& shape = step_.shapes[index];
    const Chunks chunks = grid_.chunks_of(index);
    const auto move = [&](const Box& box) { return emit_move(box, target_.machine, step_.tables); };
    if (scheme_.has_stream_buffer()) {
      shape.fetch = move(buffer_box(nest_, side_c, chunks, stream_buffer_, false));
      shape.deliver = emit_runs(buffer_box(nest_, side_c, chunks, stream_buffer_, true),
                                target_.machine, step_.tables);
    }
    if (scheme_.copies) {
      shape.unpack = move(copy_box(inner_, chunks));
      return;
    }

    const Chunks& full = grid_.full();
    KernelStrides strides;
    Buffer::Panels panels;
    for (const Side side : all_sides) {
      const std::int64_t unit_bytes = scheme_.unit_bytes[side];
      if (!scheme_.packed[side]) {
        for (const Axis& axis : inner_.axes)
          strides[side].push_back(axis.stride[side] * unit_bytes);
        continue;
      }
      const Buffer buffer = lay_out_buffer(scheme_, side, full, index == 0 ? full : chunks);
      for (const std::int64_t stride : buffer.stride) strides[side].push_back(stride * unit_bytes);
      const std::uint32_t alike = grid_.first_alike(side, index);
      const TileShape& known = step_.shapes[alike];
      if (side == side_b) panels = buffer.panels;
      if (alike < index) {
        shape.pack[side] = kept(known.pack[side]);  // Each shape paces its own lookahead.
        shape.clears[side] = known.clears[side];
        if (side == side_c) shape.unpack = known.unpack;
        continue;
      }
      SmallVector<Move, 4> moves;
      for_each_packing_box(inner_, side, chunks, buffer,
                           [&](const Box& box) { moves.push_back(move(box)); });
      shape.pack[side] = kept<Move>(moves);
      shape.clears[side] = must_clear(side, chunks, shape.pack[side]);
      if (side == side_c) shape.unpack = move(buffer_box(inner_, side, chunks, buffer, true));
    }

    PerGroup<Slots>& slots = slots_[index];
    for (const Group group : all_groups) {
      const std::uint32_t alike = grid_.first_alike(group, index);
      slots[group] = alike < index
                         ? slots_[alike][group]
                         : make_slots(scheme_, group, chunks, strides, panels, step_.tables);
    }
    add_calls(shape, slots, chunks);
  }

 private:
  template <class T>
  std::span<T> kept(std::span<T> items) {
    T* copy = step_.tables.make<T>(std::ssize(items));
    std::ranges::copy(items, copy);
    return {copy, items.size()};
  }

  /// The scan of exponents reads a whole buffer. For integers, zeros in b's short words will do.
  bool must_clear(Side side, const Chunks& chunks, std::span<const Move> moves) const {
    const Packing& packing = step_.packing[side];
    if (packing.note == nullptr)
      return side == side_b && scheme_.depth > 1 && chunks[scheme_.deep_axis] % scheme_.depth != 0;
    double bytes = 0;
    for (const Move& move : moves) bytes += move.elements * nest_.element_bytes[side];
    return bytes < static_cast<double>(packing.stored_bytes);
  }

  void add_strides(std::span<BlockCall> calls) const {
    const std::int64_t in_a = stride_of(calls[0].tables.summands, &Slot::a);
    const std::int64_t in_b = stride_of(calls[0].tables.summands, &Slot::b);
    if (in_a == 0 || in_b == 0) return;
    for (BlockCall& call : calls) {
      if (scheme_.on_matrix_unit) {
        call.tables.row_stride = stride_of(call.tables.rows, &Slot::a);
      } else if (!has_adjacent_columns(call,
                                       std::int64_t{scheme_.lanes} * scheme_.unit_bytes[side_b])) {
        continue;
      }
      call.tables.summand_stride_a = in_a;
      call.tables.summand_stride_b = in_b;
    }
  }

  void add_calls(TileShape& shape, const PerGroup<Slots>& slots, const Chunks& chunks) {
    const CostModel model(scheme_, target_);
    const Blocks::Choice blocks = model.kernel_cycles(chunks);
    SmallVector<BlockCall, max_block_rows * max_block_columns> calls;
    const KernelSet& kernels = *target_.machine.kernels;
    const Slots rows = slots[row_group];
    const Slots columns = slots[column_group];
    const auto run_bytes = lane_runs(scheme_, chunks).length * scheme_.unit_bytes[side_a];
    const auto add_call = [&](Microkernel kernel, int height, int width, Slots down, Slots across) {
      calls.push_back({kernel,
                       {slots[batch_group], down, across, slots[summand_group], run_bytes},
                       height,
                       width,
                       down.first - rows.first,
                       across.first - columns.first});
    };
    if (scheme_.on_matrix_unit) {
      add_call(matrix_kernel(nest_, scheme_.format, kernels), 2 * scheme_.lanes, 2, rows, columns);
    } else {
      model.blocks().cover(
          rows.count, columns.count, blocks.widest,
          [&](int height, int width, auto row, auto down, auto column, auto across) {
            add_call(kernels.finder(scheme_.format)(block_shape(scheme_, height, width)), height,
                     width, {rows.first + row, down}, {columns.first + column, across});
          });
    }
    if (scheme_.lane_group == column_group && !scheme_.sweeps) add_strides(calls);
    const RunOrder order = run_order(scheme_, chunks, target_);
    for (BlockCall& call : calls) {
      call.tables.chains =
          !nest_.may_be_symmetric || (calls.size() == 1 && step_.output_tiles == 1);
      call.tables.a_is_flipped = depth_of(scheme_.format) == 4 && scheme_.converts[side_a];
      call.tables.run_order = order;
      if (!cuts_runs(block_shape(scheme_, call.height, call.width)))
        call.tables.run_order.streams = 1;
    }
    shape.cycles_per_sum = blocks.cycles / static_cast<double>(rows.count * columns.count);
    if (scheme_.sweeps && scheme_.lane_group == batch_group)
      shape.cycles_per_sum *=
          static_cast<double>(run_bytes) / target_.machine.kernels->vector_bytes;
    shape.calls = kept<BlockCall>(calls);
  }

  const Scheme& scheme_;
  const Nest& nest_;

  /// The nest that kernels and packing see: its c is the streaming buffer, if there is one.
  Nest inner_;
  Buffer stream_buffer_;
  const TileGrid& grid_;
  const Target& target_;
  Step& step_;
  std::array<PerGroup<Slots>, 1 << max_ragged_axes> slots_;
};

}  // namespace

void add_shapes(const Scheme& scheme, const TileGrid& grid, const Target& target, Step& step) {
  step.shapes.resize(grid.shape_count());
  ShapeBuilder builder(scheme, grid, target, step);
  for (std::uint32_t shape = 0; shape < grid.shape_count(); ++shape) builder.add_shape(shape);
}

}  // namespace einloom::detail
