#include "choose/policies.hpp"

#include <cmath>

#include "choose/cost.hpp"

namespace einloom::detail {
namespace {

constexpr double page_bytes = 4096;  // A prefetcher follows one stream in each.

// Fitted on Zen 5.
constexpr double leading_output_factor = 4;    // Over the inputs' bytes.
constexpr double busy_share = 0.75;            // Of the time to read everything from main memory.
constexpr double streamed_share = 0.3;         // Of L3: the least c worth streaming.
constexpr double max_streamed_summands = 100;  // With more, writing c is a small part of the work.
constexpr std::int64_t long_run_bytes = 1536;  // What the hardware's prefetcher follows.
constexpr std::int64_t max_lookahead_lines = 4096;
constexpr double fetched_share = 0.1;            // Of L2: the least tensor to fetch,
constexpr double fetched_footprint_share = 1.5;  // and the least footprint.

/// Fitted on Zen 3: of the time to read everything, the most that the kernels of a mere stream
/// take.
constexpr double streaming_share = 0.6;

/// By design: a block asks for its own c as it starts, and this many outlast any miss.
constexpr std::int64_t summands_that_hide_c = 128;

/// By design: a prefetcher follows one stream in each page, and takes a while to find it.
constexpr double least_stream_bytes = 2 * page_bytes;

// By design. Many threads share the memory's bandwidth, which the prices of one core do not show,
// and pack again whenever one helps another.
constexpr double many_threads = 8;
constexpr double max_own_packings = 3;
constexpr double round_share = 0.25;  // Of L3.

/// Whether c is too large to stay in cache, and writing it is a fair part of the work.
bool may_stream(const Nest& nest, const Target& target) {
  if (nest.by_stride[side_c].empty() || nest.axes[nest.by_stride[side_c][0]].stride[side_c] != 1)
    return false;
  const double l3_bytes = target.machine.bytes(Level::l3);
  return nest.bytes(side_c) > target.machine.threshold(streamed_share * l3_bytes) &&
         target.is_parallel &&
         nest.footprint(side_c) >= target.machine.policies.stream_from * l3_bytes &&
         nest.extent[summand_group] <= max_streamed_summands;
}

std::int64_t summands_in(const Nest& nest, const Chunks& chunks) {
  std::int64_t summands = 1;
  for (int index = 0; index < chunks.size(); ++index)
    summands *= nest.axes[index].group == summand_group ? chunks[index] : 1;
  return summands;
}

/// The runs of large tensors that a dot or a sweep passes along together.
double runs_at_once(const Scheme& scheme, const Chunks& chunks) {
  const Nest& nest = *scheme.nest;
  const double inputs = scheme.has_lanes(side_a) ? 2 : 1;
  if (scheme.sweeps) {
    const auto summands =
        std::min<std::int64_t>(summands_in(nest, chunks), scheme.summands_per_pass());
    return 1 + inputs * static_cast<double>(summands);
  }
  return inputs - 1 +
         std::min<double>(nest.extent[row_group] * nest.extent[column_group], max_block_columns);
}

/// Whether kernels walk a tile's runs in order, and do little else: what main memory needs.
bool only_streams(const Scheme& scheme, Side side, const Chunks& chunks, const TileRuns& runs,
                  const Target& target) {
  const Nest& nest = *scheme.nest;
  const Streams streams = streams_of(scheme, side, chunks, runs.leading_axes);
  if (streams.interleave || streams.pages > target.machine.prices.followed_streams) return false;
  return CostModel(scheme, target).all_kernel_cycles(chunks) <
         streaming_share * nest.bytes() * target.machine.read_cycles(Level::main);
}

}  // namespace

bool follows_output(const Nest& nest, const Machine& machine) {
  return nest.bytes(side_c) > machine.bytes(Level::l2) &&
         nest.bytes(side_c) >= leading_output_factor * (nest.bytes(side_a) + nest.bytes(side_b));
}

bool is_busy(const Scheme& scheme, const Machine& machine) {
  const Nest& nest = *scheme.nest;
  return nest.products() / (scheme.lanes * scheme.depth) *
             (scheme.on_matrix_unit ? machine.matrix_multiply_add_cycles()
                                    : machine.multiply_add_cycles(nest.arithmetic, scheme.format)) >
         busy_share * nest.bytes() * machine.read_cycles(Level::main);
}

Streams streams_of(const Scheme& scheme, Side side, const Chunks& chunks, int run_axes) {
  const Nest& nest = *scheme.nest;
  Streams streams;
  if (scheme.packed[side] || scheme.copies || scheme.sweeps) return streams;
  Group continuing = summand_group;
  for (int place = 0; place < std::min(run_axes, nest.by_stride[side].size()); ++place) {
    const int index = nest.by_stride[side][place];
    if (place == 0 || chunks[index] > 1) continuing = std::min(continuing, nest.axes[index].group);
  }
  for (const int index : nest.by_stride[side]) {
    const Axis& axis = nest.axes[index];
    if (axis.group <= continuing || chunks[index] == 1) continue;
    const double stride =
        static_cast<double>(std::abs(axis.stride[side])) * nest.element_bytes[side];
    streams.pages *=
        std::max(1.0, static_cast<double>(chunks[index]) * std::min(1.0, stride / page_bytes));
    streams.interleave = streams.interleave || (stride > line_bytes && stride < page_bytes);
  }
  return streams;
}

Streaming streaming_for(const Scheme& scheme, const Target& target) {
  const Nest& nest = *scheme.nest;
  if (!may_stream(nest, target)) return Streaming::never;
  const auto is_whole_lines = [&](const Axis& axis) {
    return axis.stride[side_c] == 1 ||
           axis.stride[side_c] * nest.element_bytes[side_c] % line_bytes == 0;
  };
  const bool stores_vectors = !scheme.copies && !scheme.packed[side_c] && !scheme.straddles &&
                              scheme.lane_group != summand_group && scheme.contiguous_axes > 0;
  return stores_vectors && (scheme.sweeps || std::ranges::all_of(nest.axes, is_whole_lines))
             ? Streaming::from_registers
             : Streaming::from_stream_buffer;
}

double mirror_cycles(const Nest& nest, const Machine& machine) {
  return machine.prices.move_element + machine.prices.step / nest.extent[row_group] +
         2 * nest.element_bytes[side_c] * machine.pass_cycles(nest.bytes(side_c), true, line_bytes);
}

/// Whole blocks are computed along the diagonal, so a small c saves less than half.
bool is_worth_mirroring(const Scheme& scheme, int splits, const Machine& machine) {
  const Nest& nest = *scheme.nest;
  const double side = nest.extent[row_group];
  const double block =
      scheme.panel_vectors * (scheme.lane_group == column_group ? scheme.lanes : 1);
  const double saved = std::max(0.0, 1 - block / side) * nest.extent[summand_group] *
                       machine.product_cycles(nest.arithmetic);
  return saved >= machine.threshold(splits * mirror_cycles(nest, machine));
}

double threads_worth_sharing(const Scheme& scheme, Side side, const Target& target,
                             const TileUse& use) {
  if (use.users == 1) return endless;
  const double visits = target.machine.threshold(
      CostModel(scheme, target).visits_worth_sharing(side, use.step_cycles));
  if (use.users < visits) return use.users > max_own_packings ? many_threads : endless;
  return use.is_kept
             ? std::clamp(std::ceil(visits * use.output_tiles / use.users), 1.0, many_threads)
             : 1;
}

double round_bytes(const Target& target) {
  return std::min(static_cast<double>(target.shared_bytes),
                  target.machine.threshold(round_share * target.machine.bytes(Level::l3)));
}

RunOrder run_order(const Scheme& scheme, const Chunks& chunks, const Target& target) {
  const Nest& nest = *scheme.nest;
  const Machine& machine = target.machine;
  const Side larger = nest.bytes(side_a) > nest.bytes(side_b) &&
                              scheme.format == InputFormat::plain && scheme.has_lanes(side_a)
                          ? side_a
                          : side_b;
  if (!scheme.has_runs() || scheme.packed[larger] ||
      nest.bytes(larger) <= machine.threshold(machine.bytes(Level::l2)))
    return {};
  const auto run_bytes =
      static_cast<double>(lane_runs(scheme, chunks).length * scheme.unit_bytes[side_a]);
  const Policies& policies = machine.policies;
  const bool is_far = !policies.has_thresholds || !machine.holds(Level::l3, nest.footprint(larger));
  const bool only_streams =
      is_far && !(policies.has_thresholds && looks_ahead(scheme, larger, chunks, target));
  RunOrder order;
  // Where one stream is enough, a sweep's several need no help: on Zen 5 it costs them a fifth.
  if (run_bytes >= machine.threshold(2 * policies.read_ahead_bytes) &&
      (!scheme.sweeps || (only_streams && policies.memory_streams > 1)))
    order.read_ahead_bytes = static_cast<std::int16_t>(policies.read_ahead_bytes);
  if (!only_streams) return order;
  const double most =
      run_bytes / (1 + machine.threshold(least_stream_bytes + policies.read_ahead_bytes));
  order.streams = static_cast<std::int16_t>(
      std::max(1.0, std::min(most, policies.memory_streams / runs_at_once(scheme, chunks))));
  return order;
}

bool looks_ahead(const Scheme& scheme, Side side, const Chunks& chunks, const Target& target) {
  const Nest& nest = *scheme.nest;
  const Machine& machine = target.machine;
  const bool moves = std::ranges::any_of(
      nest.by_stride[side], [&](int index) { return chunks[index] < nest.axes[index].extent; });
  // A sum of bools may stop long before the end of its tile.
  if (!moves || nest.arithmetic == DType::boolean) return false;
  TileRuns runs = runs_of(nest, side, chunks);
  if (scheme.keeps(side)) runs = {0, runs.count * runs.bytes};
  if (runs.lines() > max_lookahead_lines) return false;
  if (side == side_c && !scheme.packed[side] && scheme.lane_group == column_group &&
      !scheme.sweeps && summands_in(nest, chunks) >= summands_that_hide_c * scheme.depth)
    return false;
  // Where memory is all that a step waits for, the hardware may follow long runs better by itself.
  if (runs.bytes >= long_run_bytes && !scheme.packed[side] && !scheme.copies &&
      !is_busy(scheme, machine) &&
      (scheme.sweeps || machine.holds(Level::l3, nest.footprint(side)) ||
       only_streams(scheme, side, chunks, runs, target)))
    return false;
  const double l2_bytes = machine.threshold(machine.bytes(Level::l2));
  return nest.bytes(side) > fetched_share * l2_bytes &&
         nest.footprint(side) > fetched_footprint_share * l2_bytes;
}

}  // namespace einloom::detail
