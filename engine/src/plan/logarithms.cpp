#include "plan/logarithms.hpp"

#include "plan/steps.hpp"

namespace einloom::detail {
namespace {

constexpr double transcendental_vector_cycles = 40;  // Fitted on Zen 4, with its loop's share.
constexpr std::int64_t short_sum = 48;               // Fitted on Zen 5.
constexpr double tiled_gemms = 6;  // Fitted on Zen 5: what summing every element again costs.

/// Dense strides for a tensor's axes in its own order, with or without the summed ones.
struct Dense {
  PerAxis<std::int64_t> strides;
  std::int64_t elements = 1;

  Dense(const Nest& nest, Side side, bool has_summands) : strides(nest.axes.size(), 0) {
    for (const int index : nest.by_stride[side]) {
      const Axis& axis = nest.axes[index];
      if (has_summands || axis.group != summand_group)
        strides[index] = std::exchange(elements, elements * axis.extent);
    }
  }
};

class LogSteps {
 public:
  LogSteps(const Nest& nest, const PlacedStep& whole, int index, const Target& target,
           Storage& storage)
      : nest_(nest), whole_(whole), index_(index), target_(unsplit(target)), storage_(storage) {}

  void add_to(std::vector<PlacedStep>& steps) {
    Nest product = nest_;
    product.semiring = Semiring::sum_product;
    product.origin = {};
    PerSide<Place> dense{};
    std::array<Place, 2> maxima{};
    for (const Side side : all_sides) {
      if (side == side_a && !nest_.has_a) continue;
      const Dense layout(nest_, side, true);
      dense[side] = buffer_for(layout);
      product.descriptors[side] = {nest_.arithmetic, nest_.arithmetic};
      for (int axis = 0; axis < nest_.axes.size(); ++axis)
        product.axes[axis].stride[side] = layout.strides[axis];
      if (side == side_c) continue;
      maxima[side] = buffer_for({nest_, side, false});
      steps.push_back(maximum(side, maxima[side]));
      steps.push_back(pass(side, {dense[side], maxima[side_a], maxima[side_b]}));
    }
    normalise(product);
    PlacedStep& multiplied =
        steps.emplace_back(PlacedStep{Contraction{plan_step(product, target_, false)}});
    multiplied.places = dense;
    multiplied.piece_strides.resize(whole_.piece_strides.size());
    multiplied.operation = whole_.operation;

    PlacedStep& last =
        steps.emplace_back(pass(side_c, {dense[side_c], maxima[side_a], maxima[side_b]}));
    last.coefficient = whole_.coefficient;
    last.adds = whole_.adds;
    last.sums_pieces = whole_.sums_pieces;
    last.partial_bytes = whole_.partial_bytes;
  }

 private:
  Place buffer_for(const Dense& layout) {
    return storage_.add_local(index_, index_, layout.elements * size_of(nest_.arithmetic));
  }

  PlacedStep maximum(Side side, Place maxima) const {
    const Dense kept(nest_, side, false);
    Nest nest;
    nest.has_a = false;
    nest.arithmetic = nest_.arithmetic;
    nest.semiring = Semiring::max_plus;
    nest.descriptors = {Descriptor{}, nest_.descriptors[side],
                        Descriptor{nest_.arithmetic, nest_.arithmetic}};
    nest.origin[side_b] = nest_.origin[side];
    for (const int index : nest_.by_stride[side]) {
      const Axis& axis = nest_.axes[index];
      nest.axes.push_back({axis.extent, {0, axis.stride[side], kept.strides[index]}, {}});
    }
    normalise(nest);
    PlacedStep placed{Contraction{plan_step(nest, target_, true)}};
    placed.places = {Place{}, whole_.places[side], maxima};
    for (const PerSide<std::int64_t>& stride : whole_.piece_strides)
      placed.piece_strides.push_back({0, stride[side], 0});
    return placed;
  }

  PlacedStep pass(Side side, const std::array<Place, 3>& buffers) const {
    LogPass pass{side, nest_.has_a, nest_.arithmetic, nest_.descriptors};
    const Dense of_a(nest_, side_a, false);
    const Dense of_b(nest_, side_b, false);
    const auto loop_of = [&](int index) {
      const auto [a, b, c] = nest_.axes[index].stride;
      Walk::Loop loop{nest_.axes[index].extent,
                      {a, b, c, of_a.strides[index], of_b.strides[index]}};
      if (side == side_c) return loop;
      // Without the other tensors, more loops merge.
      loop.stride[side_c] = loop.stride[1 - side] =
          loop.stride[LogPass::maxima_of(side == side_a ? side_b : side_a)] = 0;
      return loop;
    };
    for (const int index : nest_.by_stride[side]) pass.walk.add(loop_of(index));
    std::ranges::copy(nest_.origin, pass.walk.origin.begin());
    PlacedStep placed;
    if (side == side_c) {
      pass.tiles = tiles();
      if (const std::size_t bytes = pass.tiles.bytes(size_of(nest_.arithmetic));
          bytes > LogTiles::stack_bytes)
        pass.load.scratch_bytes = bytes;
    }
    pass.load.cycles = target_.machine.prices.step +
                       static_cast<double>(pass.walk.elements * size_of(nest_.arithmetic)) /
                           target_.machine.kernels->vector_bytes * transcendental_vector_cycles;
    pass.load.parallel = target_.shares(pass.load.cycles);
    placed.places = whole_.places;
    placed.piece_strides = whole_.piece_strides;
    pass.buffers = buffers;
    placed.work = std::make_unique<LogPass>(std::move(pass));
    return placed;
  }

  LogTiles tiles() const {
    LogTiles tiles;
    const Dense product(nest_, side_c, true);
    for (int index = 0; index < nest_.axes.size(); ++index) {
      const auto [extent, stride, group] = nest_.axes[index];
      tiles.groups[group].add(
          {extent, {stride[side_a], stride[side_b], stride[side_c], product.strides[index]}});
    }
    std::ranges::copy(nest_.origin, tiles.groups[batch_group].origin.begin());

    const auto fitted = [&](Group group, int most) {
      return static_cast<int>(std::min<std::int64_t>(tiles.groups[group].elements, most));
    };
    const auto or_sides = [side = target_.machine.policies.tile_side](int usual, int sides) {
      return side > 0 ? std::min(usual, sides * side) : usual;
    };
    tiles.rows = fitted(row_group, or_sides(LogTiles::max_side, 2));
    tiles.columns = fitted(column_group, or_sides(LogTiles::max_side, 3));
    // An element pays a little for each chunk, and for each term of the chunk that holds its
    // largest.
    const std::int64_t terms = tiles.groups[summand_group].elements;
    const int depth = terms <= short_sum ? 8 : terms <= 8 * short_sum ? 16 : LogTiles::max_depth;
    tiles.depth = fitted(summand_group, or_sides(depth, 1));
    tiles.chunks = static_cast<int>(divide_up(
        fitted(summand_group, tiles.depth * or_sides(LogTiles::max_chunks, 1)), tiles.depth));
    const std::size_t room = std::max(target_.scratch_bytes, LogTiles::stack_bytes);
    while (tiles.bytes(size_of(nest_.arithmetic)) > room) {
      int& longest = tiles.chunks > 1             ? tiles.chunks
                     : tiles.rows > tiles.columns ? tiles.rows
                                                  : tiles.columns;
      longest = (longest + 1) / 2;
    }
    tiles.cycles =
        tiled_gemms * nest_.products() * target_.machine.product_cycles(nest_.arithmetic);
    tiles.parallel = target_.shares(tiles.cycles);
    return tiles;
  }

  const Nest& nest_;
  const PlacedStep& whole_;
  int index_;
  Target target_;
  Storage& storage_;
};

}  // namespace

void add_log_steps(const Nest& nest, const PlacedStep& whole, int index, const Target& target,
                   Storage& storage, std::vector<PlacedStep>& steps) {
  LogSteps(nest, whole, index, target, storage).add_to(steps);
}

}  // namespace einloom::detail
