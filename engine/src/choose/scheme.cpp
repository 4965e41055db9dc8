#include "choose/scheme.hpp"

#include <cstdlib>

#include "choose/blocks.hpp"
#include "choose/formats.hpp"
#include "choose/policies.hpp"

namespace einloom::detail {
namespace {

/// The tensor whose memory order the lanes follow: the largest, of those in place if any is.
Side lane_leader(const Scheme& scheme) {
  std::optional<Side> leader;
  const auto claim = [&](Side side) {
    return std::pair(!scheme.packed[side], scheme.nest->bytes(side));
  };
  for (const Side side : all_sides) {
    if (scheme.has_lanes(side) && (!leader || claim(side) >= claim(*leader))) leader = side;
  }
  return leader.value_or(side_b);
}

Arithmetic kernel_arithmetic(DType dtype, Semiring semiring) {
  const bool is_single = dtype == DType::float32;
  if (semiring == Semiring::max_plus)
    return is_single ? Arithmetic::max_float32 : Arithmetic::max_float64;
  if (semiring == Semiring::min_plus)
    return is_single ? Arithmetic::min_float32 : Arithmetic::min_float64;
  constexpr std::array integers{Arithmetic::boolean, Arithmetic::int8, Arithmetic::int16,
                                Arithmetic::int32, Arithmetic::int64};
  if (dtype < DType::float32) return integers[static_cast<std::size_t>(dtype)];
  return static_cast<Arithmetic>(static_cast<int>(dtype) - static_cast<int>(DType::float32));
}

BlockShape shape_for(const Nest& nest, const SchemeChoice& choice, int rows, int columns,
                     bool sweeps) {
  constexpr PerGroup<VectorIndex> index{VectorIndex::batch, VectorIndex::column,
                                        VectorIndex::column, VectorIndex::summand};
  return {kernel_arithmetic(nest.arithmetic, nest.semiring),
          index[choice.lane_group],
          nest.has_a,
          rows,
          columns,
          sweeps,
          choice.format};
}

}  // namespace

int Scheme::summands_per_pass() const {
  return detail::summands_per_pass(block_shape(*this, 1, 1).vector_index,
                                   is_complex(nest->arithmetic));
}

Scheme::Scheme(const SchemeChoice& choice, const Nest& oriented, const Target& target)
    : SchemeChoice(choice), nest(&oriented) {
  const KernelSet& kernels = *target.machine.kernels;
  lanes = kernels.vector_bytes /
          (copies ? nest->element_bytes[side_c] : static_cast<int>(size_of(nest->arithmetic)));
  unit_bytes.fill(static_cast<int>(size_of(nest->arithmetic)));
  unit_bytes[side_b] /= widening_of(format);
  if (lane_group == summand_group) {
    // A run of summands falls into words by itself.
    lanes *= depth_of(format);
    for (const Side side : {side_a, side_b}) unit_bytes[side] /= depth_of(format);
  } else if (depth = depth_of(format); depth > 1) {
    deep_axis = deep_axis_of(*nest, depth);
  }
  converts = nest->converts;
  for (const Side side : {side_a, side_b}) {
    if (format != InputFormat::plain)
      converts[side] = !on_matrix_unit && must_convert(*nest, format, side, kernels);
  }
  panel_vectors = Blocks::of(block_shape(*this, 0, 0), kernels.vector_registers).best_width();
  for (int index = 0; index < nest->axes.size(); ++index) {
    if (nest->axes[index].group == lane_group) lane_axes.push_back(index);
  }
  const Side leader = lane_leader(*this);
  lane_axes.sort_by([&](int index) {
    const std::int64_t stride = std::abs(nest->axes[index].stride[leader]);
    return stride == 0 ? INT64_MAX : stride;
  });
  for (std::int64_t length = 1; const int index : lane_axes) {
    const auto breaks = [&](Side side) {
      return has_lanes(side) && !packed[side] && nest->axes[index].stride[side] != length;
    };
    if (std::ranges::any_of(all_sides, breaks)) break;
    ++contiguous_axes;
    length *= nest->axes[index].extent;
  }
  streaming = streaming_for(*this, target);
}

Strategy strategy_of(const Scheme& scheme) {
  if (!scheme.nest->has_a) return Strategy::unary;
  if (scheme.sweeps) return Strategy::sweep;
  if (scheme.lane_group == summand_group) return Strategy::dot;
  if (scheme.lane_group == batch_group) return Strategy::lanes;
  return scheme.packed[side_b] ? Strategy::packed : Strategy::direct;
}

bool has_kernels(const Nest& oriented, const SchemeChoice& choice, bool sweeps) {
  constexpr int least_registers = 16;
  return has_microkernel(shape_for(oriented, choice, 1, 1, sweeps), least_registers);
}

BlockShape block_shape(const Scheme& scheme, int rows, int columns) {
  return shape_for(*scheme.nest, scheme, rows, columns, scheme.sweeps);
}

Chunks whole_extents(const Nest& nest) {
  Chunks chunks;
  for (const Axis& axis : nest.axes) chunks.push_back(axis.extent);
  return chunks;
}

LaneRuns lane_runs(const Scheme& scheme, const Chunks& chunks) {
  LaneRuns runs{0, 1, 1};
  const bool all_packed = scheme.packs_all_lanes();
  bool unbroken = true;
  for (const int index : scheme.lane_axes) {
    if (unbroken && runs.axes < scheme.contiguous_axes) {
      ++runs.axes;
      runs.length *= chunks[index];
      unbroken = all_packed || chunks[index] == scheme.nest->axes[index].extent;
    } else {
      runs.count *= chunks[index];
    }
  }
  return runs;
}

bool spans_runs(const Scheme& scheme, const LaneRuns& runs) {
  return scheme.straddles && runs.count > 1 && runs.length % scheme.lanes != 0 &&
         (runs.length > scheme.lanes || 2 * runs.length == scheme.lanes);
}

}  // namespace einloom::detail
