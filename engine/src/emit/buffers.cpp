// What a step keeps in each thread's scratch.

#include "choose/formats.hpp"
#include "emit/parts.hpp"
#include "kernels/conversion.hpp"

namespace einloom::detail {
namespace {

/// The conversions along `dtypes` that change bits.
std::array<ConvertKernel, 2> conversions(const KernelSet& kernels, std::array<DType, 3> dtypes) {
  std::array<ConvertKernel, 2> chain{};
  int length = 0;
  for (int link = 0; link < 2; ++link) {
    if (same_bits(dtypes[link], dtypes[link + 1])) continue;
    chain[length++] = convert_kernel(kernels, dtypes[link], dtypes[link + 1]);
  }
  return chain;
}

void add_packing(const Scheme& scheme, const Chunks& full, const KernelSet& kernels, Step& step) {
  const Nest& nest = *scheme.nest;
  std::array<std::size_t, 2> conversion_bytes{};
  for (const Side side : all_sides) {
    EINLOOM_INVARIANT(scheme.copies || scheme.packed[side] || !scheme.converts[side]);
    if (!scheme.packed[side]) continue;
    Packing& packing = step.packing[side];
    packing.used = true;
    const Buffer buffer = lay_out_buffer(scheme, side, full, full);
    packing.elements = buffer.elements * buffer.depth;
    packing.tile_bytes = round_up(buffer.elements * scheme.unit_bytes[side], cache_line_bytes);
    packing.stored_bytes = round_up(packing.elements * nest.element_bytes[side], cache_line_bytes);
    if (scheme.format == InputFormat::bfloat16_pairs && side != side_c) {
      packing.note = kernels.least_bfloat16_exponent;
      packing.tile_bytes += cache_line_bytes;
    }
    packing.offset = reserve_scratch(step, packing.tile_bytes);
    if (!scheme.converts[side]) continue;
    const Descriptor& descriptor = nest.descriptors[side];
    if (side == side_c || depth_of(scheme.format) == 1) {
      packing.load = conversions(kernels, {descriptor.stored, descriptor.via, nest.arithmetic});
      packing.store = conversions(kernels, {nest.arithmetic, descriptor.via, descriptor.stored});
    } else {
      packing.load[0] = depth_of(scheme.format) == 4
                            ? flip_top_bits
                            : convert_kernel(kernels, descriptor.stored, DType::int16);
    }
    const auto elements = static_cast<std::size_t>(packing.elements);
    conversion_bytes[0] = std::max(conversion_bytes[0], elements * size_of(descriptor.stored));
    if (packing.load[1] == nullptr) continue;
    conversion_bytes[1] = std::max(conversion_bytes[1], elements * size_of(descriptor.via));
  }
  step.conversion_offsets = {reserve_scratch(step, conversion_bytes[0]),
                             reserve_scratch(step, conversion_bytes[1])};
}

void add_streaming(const Scheme& scheme, const Chunks& full, const KernelSet& kernels, Step& step) {
  const Nest& nest = *scheme.nest;
  for (const Axis& axis : nest.axes) {
    step.middle_of_c += axis.extent / 2 * axis.stride[side_c] * nest.element_bytes[side_c];
  }
  if (!scheme.has_stream_buffer()) {
    const int first = scheme.lane_axes[0];
    const bool stays_aligned =
        scheme.sweeps || full[first] % scheme.lanes == 0 || full[first] == nest.axes[first].extent;
    step.streams_registers = step.sum_tiles == 1 && stays_aligned;
    return;
  }
  step.stream_buffer_offset = reserve_scratch(
      step, lay_out_stream_buffer(nest, full).elements * nest.element_bytes[side_c]);
  step.stream_kernel = kernels.move_kernel({MoveKind::streams, 0, 0});
}

}  // namespace

std::size_t reserve_scratch(Step& step, std::size_t bytes) {
  const std::size_t offset = step.scratch_bytes;
  step.scratch_bytes += round_up(static_cast<std::int64_t>(bytes), cache_line_bytes);
  return offset;
}

void add_buffers(const Scheme& scheme, const Chunks& full, const KernelSet& kernels, Step& step) {
  add_packing(scheme, full, kernels, step);
  if (scheme.streaming != Streaming::never) add_streaming(scheme, full, kernels, step);
}

}  // namespace einloom::detail
