#include "choose/maps/cost.hpp"

#include <cmath>

#include "ir/maps/prices.hpp"

namespace einloom::detail {
namespace {

// Fitted on Zen 5.
constexpr double call_share = 1.2;      // Of `Prices::kernel_call`, for a kernel of a map.
constexpr double spilled_factor = 1.5;  // On the passes over buffers that L1 does not hold.
constexpr double listed_run = 10;       // In cycles, to ask for it ahead.
constexpr double tile_share = 0.8;      // Of `Prices::tile`.

constexpr double lane_joining_factor = 12;  // Fitted on Zen 5: extremes wait on one another.

constexpr double past_the_limit = 1e6;  // By design: on a tile whose buffers have no room.

class Estimate {
 public:
  Estimate(const MapNest& nest, const MapTile& tile, const Target& target)
      : nest_(nest),
        tile_(tile),
        target_(target),
        machine_(target.machine),
        prices_(machine_.prices) {
    visits_.push_back(1);
    for (int loop = tile.loops.size() - 1; loop >= 0; --loop)
      visits_.push_back(visits_.back() * static_cast<double>(tile.loops[loop].count));
    std::reverse(visits_.begin(), visits_.end());
    for (const MapLoop& loop : tile.loops) {
      const double filled = static_cast<double>(nest.axes[loop.axis].extent) /
                            static_cast<double>(loop.chunk * loop.count);
      if (loop.axis == tile.rows.last()) rows_ *= filled;
      if (loop.axis == tile.lanes.last()) filled_lanes_ = filled;
    }
  }

  double cycles() {
    const Summands summands = summands_of(nest_);
    SmallVector<Variation, 64> variations;
    for (const MapNode& node : nest_.map->nodes) {
      Variation own{false, false, tile_.loops.size()};
      if (node.factor >= 0) own = add_load(node);
      for (const int input : node.inputs()) own = own.with(variations[input]);
      if (arity_of(node.op) > 0 && std::ranges::count(summands.absorbed, variations.size()) == 0)
        add_kernel(own, node.type, passes_of(node), true);
      variations.push_back(own);
    }
    const DType type = nest_.map->root().type;
    if (nest_.reduces()) add_reduction(type, summands);
    add_store(type);
    for (int tensor = 0; tensor <= nest_.result(); ++tensor) add_memory(tensor);
    const double footprint =
        held_bytes_ +
        tiles_in_use(nest_) *
            static_cast<double>(tile_.lanes.elements * tile_.rows.elements * size_of(type));
    return (prices_.step + tile_share * prices_.tile * visits_[0] + other_ +
            passes_ * (machine_.holds(Level::l1, footprint) ? 1 : spilled_factor)) *
           (2 * footprint > static_cast<double>(target_.scratch_bytes) ? past_the_limit * footprint
                                                                       : 1);
  }

 private:
  double vectors_of(const Variation& shape, DType type) const {
    const std::int64_t count = shape.has_lanes ? tile_.lanes.elements : splat_elements;
    const std::int64_t bytes = count * static_cast<std::int64_t>(size_of(type));
    return static_cast<double>(divide_up(bytes, machine_.kernels->vector_bytes)) *
           (shape.has_lanes ? filled_lanes_ : 1);
  }

  double bytes_of(const Variation& shape, DType type) const {
    return vectors_of(shape, type) * machine_.kernels->vector_bytes * (shape.has_rows ? rows_ : 1);
  }

  void add_kernel(const Variation& shape, DType type, double passes, bool stores) {
    const double visits = visits_[shape.steady_loops];
    const double rows = shape.has_rows ? rows_ : 1;
    const bool is_ragged =
        shape.has_lanes &&
        tile_.lanes.elements * size_of(type) % machine_.kernels->vector_bytes != 0;
    const double tail = !is_ragged                     ? 0
                        : machine_.kernels->free_masks ? 3 * prices_.mask
                                                       : prices_.masked_store;
    const double vectors = visits * rows * vectors_of(shape, type) * pass_cycles_;
    passes_ += vectors * std::min(passes, 1.0);
    other_ += vectors * std::max(passes - 1, 0.0) +
              visits * (call_share * prices_.kernel_call * std::min(passes, 1.0) +
                        rows * (2 * prices_.block_column + tail));
    if (stores && (shape.steady_loops > 0 || !shape.has_lanes))
      held_bytes_ += bytes_of(shape, type);
  }

  void add_move(const MapTile& tile, int tensor, double visits, bool is_store) {
    const std::int64_t bytes = nest_.tensors[tensor].element_bytes();
    Box box = staging_box(nest_, tile, tensor, round_up(tile.lanes.elements * bytes, line_bytes),
                          tile.lanes.chunk, tile.rows.chunk);
    double elements = 1;
    for (BoxAxis& axis : box.axes) {
      elements *= static_cast<double>(axis.extent);
      if (is_store) std::swap(axis.from, axis.to);
    }
    other_ += visits * (prices_.move_call + elements * move_cycles(box, machine_));
    held_bytes_ += elements * static_cast<double>(bytes);
  }

  Variation add_load(const MapNode& node) {
    const MapTensor& tensor = nest_.tensors[node.factor];
    const Variation shape = variation_of(nest_, tile_, node.factor);
    if (!tensor.is_counter && !is_in_reach(nest_, tile_, node.factor))
      add_move(tile_, node.factor, visits_[shape.steady_loops], false);
    if (tensor.is_counter) add_kernel(shape, node.type, 1, true);
    if (!tensor.is_counter && !tensor.holds(node.type))
      add_kernel(shape, node.type, passes_of(MapNode{Op::convert, node.type}), true);
    return shape;
  }

  void add_reduction(DType type, const Summands& summands) {
    const Reduction reduction = nest_.map->reduction;
    const bool is_along = tile_.lanes.is_reduced(nest_);
    const double passes =
        passes_of(reduction, type) * (summands.first != summands.second && is_along ? 1.7 : 1);
    if (!is_along) {
      other_ += visits_[0] * (call_share * prices_.kernel_call +
                              vectors_of({true, true}, type) * (rows_ + 2) * passes * pass_cycles_);
      return;
    }
    add_kernel({true, true}, type, passes, false);
    const double ends =
        tile_.rows.is_reduced(nest_) && reduction != Reduction::logsumexp ? 1 : rows_;
    other_ += visits_[0] * (rows_ * prices_.dot_run +
                            ends * prices_.reduction *
                                (reduction == Reduction::sum ? 2 : lane_joining_factor + passes));
  }

  void add_store(DType type) {
    const int result = nest_.result();
    const MapTile kept = nest_.reduces() ? kept_tile(nest_, tile_) : tile_;
    const auto is_reduced = [&](const MapLoop& loop) { return nest_.axes[loop.axis].is_reduced(); };
    const auto steady = static_cast<int>(std::ranges::count_if(tile_.loops, is_reduced));
    if (!is_in_reach(nest_, kept, result)) add_move(kept, result, visits_[steady], true);
    if (!nest_.tensors[result].holds(type))
      other_ += visits_[steady] * prices_.conversion *
                static_cast<double>(kept.lanes.elements * kept.rows.elements);
  }

  void add_memory(int tensor) {
    const double own = nest_.bytes(tensor);
    if (own <= line_bytes) return;
    auto run = static_cast<double>(nest_.tensors[tensor].element_bytes());
    double in_tile = run;
    int broken_at = -1;
    for (const int axis : nest_.by_stride(tensor)) {
      const auto chunk = static_cast<double>(tile_.chunk_of(nest_, axis));
      const auto stride = static_cast<double>(std::abs(nest_.axes[axis].stride[tensor]));
      in_tile *= chunk;
      if (broken_at >= 0) continue;
      if (stride < run + line_bytes) run = std::max(run, stride * chunk);
      if (run < stride * static_cast<double>(nest_.axes[axis].extent)) broken_at = axis;
    }
    const int steady = variation_of(nest_, tile_, tensor).steady_loops;
    const double tile_run = run;
    // The rest of a line comes from L2 again, when its turn comes.
    other_ += in_tile * visits_[steady] * prices_.l2_byte * std::max(2 * line_bytes / run - 1, 0.0);
    // The next tile goes on where this one ends, which the prefetcher follows.
    if (steady < tile_.loops.size() && tile_.loops[steady].axis == broken_at &&
        in_tile / run <= prices_.followed_streams)
      run *= static_cast<double>(tile_.loops[steady].count);
    const Level first = machine_.level_holding(nest_.footprint(tensor));
    if (first > Level::l2) other_ += listed_run * in_tile * visits_[steady] / tile_run;
    const double again = std::max(in_tile * visits_[steady] - own, 0.0);
    other_ += own * (tensor == nest_.result() ? machine_.write_cycles(first, run)
                                              : machine_.read_cycles(first, run)) +
              again * machine_.read_cycles(machine_.level_holding(own), run);
  }

  const MapNest& nest_;
  const MapTile& tile_;
  const Target& target_;
  const Machine& machine_;
  const Prices& prices_;

  PerAxis<double> visits_;  ///< By the number of steady loops.
  double rows_ = static_cast<double>(tile_.rows.elements);
  double pass_cycles_ = machine_.vector_cycles(prices_.store + prices_.unaligned_load);
  double filled_lanes_ = 1;
  double held_bytes_ = 0;

  // In cycles.
  double passes_ = 0;
  double other_ = 0;
};

}  // namespace

Summands summands_of(const MapNest& nest) {
  const std::vector<MapNode>& nodes = nest.map->nodes;
  const int last = static_cast<int>(nodes.size()) - 1;
  const auto [first, second, third] = nodes[last].arguments;
  const DType type = nodes[last].type;
  if (!nest.reduces() || nest.map->reduction != Reduction::sum || !is_inexact(type) ||
      is_complex(type))
    return {Summand::element, last, last};
  const bool is_square = nodes[last].op == Op::multiply && first == second;
  if ((is_square || nodes[last].op == Op::abs) && nodes[first].op == Op::subtract) {
    return {is_square ? Summand::squared_difference : Summand::absolute_difference,
            nodes[first].arguments[0],
            nodes[first].arguments[1],
            {last, first}};
  }
  if (nodes[last].op == Op::multiply) return {Summand::product, first, second, {last, -1}};
  return {Summand::element, last, last};
}

Box staging_box(const MapNest& nest, const MapTile& tile, int tensor, std::int64_t row_bytes,
                std::int64_t lanes, std::int64_t rows) {
  Box box{{}, static_cast<int>(nest.tensors[tensor].element_bytes())};
  const auto add = [&](const TileSide& side, std::int64_t chunk, std::int64_t stride) {
    if (side.stride_in(nest, tensor) == 0) return false;
    for (const int axis : side.axes) {
      const std::int64_t extent = axis == side.last() ? chunk : nest.axes[axis].extent;
      box.axes.push_back(
          {extent, nest.axes[axis].stride[tensor], std::exchange(stride, stride * extent)});
    }
    return true;
  };
  add(tile.rows, rows, add(tile.lanes, lanes, box.element_bytes) ? row_bytes : box.element_bytes);
  return box;
}

double tiles_in_use(const MapNest& nest) {
  const Summands summands = summands_of(nest);
  const auto computed =
      std::ranges::count_if(nest.map->nodes, [](const MapNode& x) { return arity_of(x.op) > 0; }) -
      std::ranges::count_if(summands.absorbed, [](int x) { return x >= 0; });
  // Tensors pass through L1 too, on their way to and from the buffers.
  return computed == 0 ? 0 : 1.5 + std::log2(static_cast<double>(computed)) / 2;
}

double cycles_of(const MapNest& nest, const MapTile& tile, const Target& target) {
  return Estimate(nest, tile, target).cycles();
}

}  // namespace einloom::detail
