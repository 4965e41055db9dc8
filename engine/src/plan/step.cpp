#include "plan/step.hpp"

#include "core/memory.hpp"
#include "core/text.hpp"
#include "kernels/conversion.hpp"
#include "plan/choice.hpp"
#include "plan/lookahead.hpp"
#include "plan/slots.hpp"
#include "plan/tiling.hpp"

namespace einloom::detail {
namespace {

/// Gives c a dense layout in its own order, and returns its elements.
std::int64_t make_output_dense(Nest& nest) {
  std::int64_t elements = 1;
  for (const int index : nest.by_stride[side_c]) {
    nest.axes[index].stride[side_c] = elements;
    elements *= nest.axes[index].extent;
  }
  nest.ports[side_c] = {nest.arithmetic, nest.arithmetic};
  nest.element_bytes[side_c] = static_cast<int>(size_of(nest.arithmetic));
  nest.converts[side_c] = false;
  nest.origin[side_c] = 0;
  return elements;
}

/// The conversions along `dtypes` that change bits.
std::array<ConvertKernel, 2> conversions(const KernelSet& kernels, std::array<DType, 3> dtypes) {
  std::array<ConvertKernel, 2> chain{};
  int length = 0;
  for (int stage = 0; stage < 2; ++stage) {
    if (same_bits(dtypes[stage], dtypes[stage + 1])) continue;
    chain[length++] = convert_kernel(kernels, dtypes[stage], dtypes[stage + 1]);
  }
  return chain;
}

class StepBuilder {
 public:
  StepBuilder(const Scheme& scheme, const Chunks& chunks, const Target& target, Step& step)
      : scheme_(scheme),
        nest_(*scheme.nest),
        inner_(nest_),
        chunks_(chunks),
        target_(target),
        step_(step),
        edges_(chunks.size(), 0) {}

  void build() {
    add_loops();
    add_packing();
    if (scheme_.streaming != Streaming::never) add_streaming();
    step_.shapes.resize(next_edge_);
    for (std::uint32_t index = 0; index < next_edge_; ++index) add_shape(index);
    add_lookahead();
  }

 private:
  void add_loop(int index) {
    const Axis& axis = nest_.axes[index];
    step_.tile[axis.group] *= static_cast<double>(chunks_[index]);
    if (chunks_[index] == axis.extent) return;
    TileLoop loop{divide_up(axis.extent, chunks_[index]), {}, 0};
    for (const Side side : all_sides) {
      loop.stride[side] = axis.stride[side] * chunks_[index] * nest_.element_bytes[side];
    }
    if (axis.extent % chunks_[index] != 0) {
      loop.edge = edges_[index] = next_edge_;
      group_edges_[axis.group] |= next_edge_;
      next_edge_ *= 2;
    }
    const bool sums = axis.group == step_group;
    (sums ? step_.sum_loops : step_.output_loops).push_back(loop);
    std::int64_t& tiles = sums ? step_.sum_tiles : step_.output_tiles;
    if (__builtin_mul_overflow(tiles, loop.count, &tiles) || tiles > INT64_MAX / 1024) {
      fail(ErrorKind::limit, "a step needs ", nest_.products(),
           " multiply-adds, too many to count");
    }
  }

  void add_loops() {
    step_.tile.fill(1);
    const auto add_group = [&](Group group) {
      for (const int index : walking_order(scheme_, group, true)) add_loop(index);
    };
    add_group(step_group);
    if (follows_output(nest_, target_)) {
      for (const int index : nest_.by_stride[side_c]) add_loop(index);
      return;
    }
    add_group(row_group);
    // c's buffer holds one tile, so that tile's sum must be finished before the next begins.
    if (!scheme_.holds_c() && step_.sum_tiles > 1) step_.sharing_b = step_.output_tiles;
    add_group(column_group);
    add_group(batch_group);
  }

  std::size_t reserve(std::size_t bytes) {
    const std::size_t offset = step_.scratch_bytes;
    step_.scratch_bytes += round_up(static_cast<std::int64_t>(bytes), cache_line_bytes);
    return offset;
  }

  void add_packing() {
    std::array<std::size_t, 2> conversion_bytes{};
    for (const Side side : all_sides) {
      if (!scheme_.packed[side]) continue;
      Packing& packing = step_.packing[side];
      packing.used = true;
      packing.elements = lay_out_buffer(scheme_, side, chunks_, chunks_).elements;
      packing.offset = reserve(packing.elements * size_of(nest_.arithmetic));
      if (side == side_b) {
        const double cycles = static_cast<double>(packing.elements) *
                              (scheme_.move_cycles[side] + 0.25 * nest_.element_bytes[side]);
        step_.b_packing_tiles = cycles / step_.cycles * static_cast<double>(step_.output_tiles) *
                                static_cast<double>(step_.sum_tiles);
      }
      if (!nest_.converts[side]) continue;
      const Port& port = nest_.ports[side];
      packing.load = conversions(*target_.kernels, {port.stored, port.via, nest_.arithmetic});
      packing.store = conversions(*target_.kernels, {nest_.arithmetic, port.via, port.stored});
      conversion_bytes[0] = std::max(conversion_bytes[0], packing.elements * size_of(port.stored));
      if (packing.load[1] == nullptr) continue;
      conversion_bytes[1] = std::max(conversion_bytes[1], packing.elements * size_of(port.via));
    }
    step_.conversion_offsets = {reserve(conversion_bytes[0]), reserve(conversion_bytes[1])};
  }

  void add_streaming() {
    for (const Axis& axis : nest_.axes) {
      step_.middle_of_c += axis.extent / 2 * axis.stride[side_c] * nest_.element_bytes[side_c];
    }
    if (!scheme_.has_outbox()) {
      const int first = scheme_.lane_axes[0];
      const bool stays_aligned =
          chunks_[first] % scheme_.lanes == 0 || chunks_[first] == nest_.axes[first].extent;
      step_.streams_registers = step_.sum_tiles == 1 && stays_aligned;
      return;
    }
    outbox_ = lay_out_outbox(nest_, chunks_);
    step_.outbox_offset = reserve(outbox_.elements * nest_.element_bytes[side_c]);
    step_.stream_kernel = target_.kernels->move_kernel({MoveKind::streams, 0, 0});
    for (const int index : nest_.by_stride[side_c])
      inner_.axes[index].stride[side_c] = outbox_.stride[index];
  }

  Chunks chunks_of(std::uint32_t shape) const {
    Chunks chunks = chunks_;
    for (int axis = 0; axis < chunks.size(); ++axis) {
      if ((shape & edges_[axis]) != 0) chunks[axis] = nest_.axes[axis].extent % chunks_[axis];
    }
    return chunks;
  }

  /// The first shape that is the same as this one in a tensor.
  std::uint32_t twin_for(Side side, std::uint32_t shape) const {
    std::uint32_t twin = 0;
    for (const Group group : all_groups) {
      if (runs_through(group, side)) twin |= shape & group_edges_[group];
    }
    return twin;
  }

  void add_lookahead() {
    std::int64_t lines = 0;
    for (const Side side : all_sides) {
      if (!looks_ahead(scheme_, side, chunks_, step_, target_)) continue;
      std::int64_t most = 0;
      for (std::uint32_t index = 0; index < next_edge_; ++index) {
        const std::uint32_t twin = twin_for(side, index);
        Footprint& footprint = step_.shapes[index].footprints[side];
        footprint = twin < index ? step_.shapes[twin].footprints[side]
                                 : footprint_of(nest_, side, chunks_of(index), step_.tables);
        most = std::max(most, footprint.lines);
      }
      lines += most;
    }
    if (lines == 0) return;
    step_.looks_ahead = true;
    step_.fetches_into_first_cache = target_.caches.are_amd;
    step_.lookahead_offset = reserve((lines + lookahead_batch) * sizeof(std::uintptr_t));
    for (TileShape& shape : step_.shapes) pace_lookahead(shape, scheme_, step_);
  }

  /// Moves and tables that no edge of `index` touches are those of an earlier shape.
  void add_shape(std::uint32_t index) {
    TileShape& shape = step_.shapes[index];
    const Chunks chunks = chunks_of(index);
    const auto move = [&](const Box& box) {
      return plan_move(box, *target_.kernels, step_.tables);
    };
    if (scheme_.has_outbox()) {
      shape.fetch = move(buffer_box(nest_, side_c, chunks, outbox_, false));
      shape.deliver = plan_runs(buffer_box(nest_, side_c, chunks, outbox_, true), *target_.kernels,
                                step_.tables);
    }
    if (scheme_.copies) {
      shape.unpack = move(copy_box(inner_, chunks));
      return;
    }

    KernelStrides strides;
    Buffer::Panels panels;
    const auto arithmetic_bytes = static_cast<std::int64_t>(size_of(nest_.arithmetic));
    for (const Side side : all_sides) {
      if (!scheme_.packed[side]) {
        for (const Axis& axis : inner_.axes)
          strides[side].push_back(axis.stride[side] * arithmetic_bytes);
        continue;
      }
      const Buffer buffer = lay_out_buffer(scheme_, side, chunks_, index == 0 ? chunks_ : chunks);
      for (const std::int64_t stride : buffer.stride)
        strides[side].push_back(stride * arithmetic_bytes);
      const std::uint32_t twin = twin_for(side, index);
      const TileShape& known = step_.shapes[twin];
      if (side == side_b) panels = buffer.panels;
      if (twin < index) {
        shape.pack[side] = known.pack[side];
        if (side == side_c) shape.unpack = known.unpack;
        continue;
      }
      const auto boxes = panel_boxes(inner_, side, chunks, buffer);
      shape.pack[side] = {move(*boxes[0]), boxes[1] ? move(*boxes[1]) : Move{}};
      if (side == side_c) shape.unpack = move(buffer_box(inner_, side, chunks, buffer, true));
    }

    PerGroup<Slots>& slots = slots_[index];
    for (const Group group : all_groups) {
      const std::uint32_t twin = index & group_edges_[group];
      slots[group] = twin < index
                         ? slots_[twin][group]
                         : make_slots(scheme_, group, chunks, strides, panels, step_.tables);
    }
    add_calls(shape, slots, chunks);
  }

  void add_calls(TileShape& shape, const PerGroup<Slots>& slots, const Chunks& chunks) {
    const CostModel model(scheme_, target_);
    PerAxis<BlockCall> calls;
    const Slots rows = slots[row_group];
    const Slots columns = slots[column_group];
    model.blocks().cover(
        rows.count, columns.count, model.block_width(chunks),
        [&](int height, int width, auto row, auto down, auto column, auto across) {
          calls.push_back({target_.kernels->block_kernel(block_shape(scheme_, height, width)),
                           {slots[batch_group],
                            {rows.first + row, down},
                            {columns.first + column, across},
                            slots[step_group]},
                           height * width});
        });
    auto* kept = step_.tables.make<BlockCall>(calls.size());
    std::ranges::copy(calls, kept);
    shape.calls = {kept, static_cast<std::size_t>(calls.size())};
  }

  const Scheme& scheme_;
  const Nest& nest_;

  /// The nest that kernels and packing see: its c is the outbox, if there is one.
  Nest inner_;
  Buffer outbox_;
  const Chunks& chunks_;
  const Target& target_;
  Step& step_;
  PerAxis<std::uint32_t> edges_;
  PerGroup<std::uint32_t> group_edges_{};
  std::uint32_t next_edge_ = 1;
  std::array<PerGroup<Slots>, 1 << max_ragged_axes> slots_;
};

}  // namespace

Step plan_step(const Nest& nest, const Target& target, bool may_copy) {
  const Choice choice(nest, target, may_copy);
  Scheme scheme = choice.scheme();
  Step step;
  step.strategy = strategy_of(scheme);
  step.swaps = choice.swaps();
  step.copies = scheme.copies;
  step.splits = choice.tiling().splits;
  step.cycles = choice.tiling().cycles;
  step.extent = scheme.nest->extent;
  step.bytes = nest.bytes(side_a) + nest.bytes(side_b) + nest.bytes(side_c);

  // A dense c in the same order has runs at least as long, so the scheme still holds.
  Nest built = *scheme.nest;
  scheme.nest = &built;
  if (step.splits > 1) {
    scheme.streaming = Streaming::never;
    const std::int64_t elements = make_output_dense(built);
    step.split_bytes = round_up(elements * built.element_bytes[side_c], cache_line_bytes);
  }
  for (const Side side : all_sides) {
    step.conjugated[side] = built.ports[side].conjugated;
    step.origin[side] = built.origin[side] * built.element_bytes[side];
  }
  StepBuilder(scheme, choice.tiling().chunks, target, step).build();
  step.parallel = target.parallel && step.tasks() > 1 &&
                  (target.overrides.tiny_tiles || step.cycles >= target.cycles_worth_sharing);
  return step;
}

Nest fold_of(const Nest& nest, const Step& step) {
  Nest partial = nest;
  make_output_dense(partial);
  Nest fold;
  fold.has_a = false;
  fold.arithmetic = nest.arithmetic;
  if (nest.arithmetic == DType::float32) fold.arithmetic = DType::float64;
  if (nest.arithmetic == DType::complex64) fold.arithmetic = DType::complex128;
  fold.ports = {Port{}, partial.ports[side_c], nest.ports[side_c]};
  fold.origin[side_c] = nest.origin[side_c];
  for (const int index : nest.by_stride[side_c]) {
    const Axis& axis = nest.axes[index];
    fold.axes.push_back(
        {axis.extent, {0, partial.axes[index].stride[side_c], axis.stride[side_c]}, {}});
  }
  fold.axes.push_back({step.splits, {0, step.split_bytes / partial.element_bytes[side_c], 0}, {}});
  normalise(fold);
  return fold;
}

}  // namespace einloom::detail
