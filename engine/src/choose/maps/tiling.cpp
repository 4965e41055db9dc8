#include "choose/maps/tiling.hpp"

#include <cmath>
#include <numeric>
#include <ranges>

namespace einloom::detail {
namespace {

// Fitted on Zen 5.
constexpr double tile_share_of_l1 = 0.5;
constexpr std::int64_t transposing_rows = 16;
constexpr std::int64_t transposing_growth = 4;

// By design.
constexpr std::int64_t max_tile_elements = 8192;
constexpr std::int64_t max_reduced_rows = 128;  // They are added one after another.
constexpr std::int64_t fixed_rows = 32;
constexpr int max_leaders = 3;  // The tensors whose order the sides may follow.
constexpr int max_lone_axes = 3;
constexpr double clear_gain = 0.99;
constexpr double cycles_worth_a_search = 3000;

class Search {
 public:
  Search(const MapNest& nest, const Target& target) : nest_(nest), target_(target) {
    PerAxis<int> tensors;
    for (int tensor = 0; tensor <= nest.result(); ++tensor) {
      tensors.push_back(tensor);
      bytes_.push_back(nest.bytes(tensor));
    }
    tensors.sort_by([&](int tensor) { return -bytes_[tensor]; });
    tensors.truncate(std::min(tensors.size(), max_leaders));
    tensors.push_back(nest.result());
    for (const int tensor : tensors) orders_.push_back(nest.by_stride(tensor));
    for (std::size_t axis = 0; axis < nest.axes.size(); ++axis) longest_.push_back(axis);
    longest_.sort_by([&](int axis) { return -nest.axes[axis].extent; });
    best_.cycles = endless;
  }

  MapTile best() && {
    const Machine& machine = target_.machine;
    const double room = std::min(tile_share_of_l1 * machine.bytes(Level::l1),
                                 static_cast<double>(target_.scratch_bytes) / 4);
    const auto usual =
        static_cast<std::int64_t>(room / std::max(tiles_in_use(nest_), 1.0) /
                                  static_cast<double>(size_of(nest_.map->root().type)));
    try_sides(std::clamp<std::int64_t>(usual, 1, max_tile_elements));
    // A transpose wants whole cache lines on both its sides, even if the buffers then spill.
    const auto is_moved = [&](int tensor) {
      return !is_in_reach(nest_, best_, tensor) &&
             variation_of(nest_, best_, tensor).steady_loops == 0;
    };
    if (!best_.loops.empty() &&
        std::ranges::any_of(std::views::iota(0, nest_.result() + 1), is_moved))
      try_sides(std::clamp<std::int64_t>(transposing_growth * usual, 1, max_tile_elements));
    return best_;
  }

 private:
  void try_sides(std::int64_t elements) {
    const Machine& machine = target_.machine;
    if (nest_.map->has_fixed_order && nest_.reduces()) return try_fixed_order(elements);
    for (const AxisList& lanes : sides({})) {
      for (const AxisList& rows : sides(lanes)) {
        if (const int side = machine.policies.tile_side; side > 0) {
          attempt(lanes, rows, side * (1 + target_.overrides.seed % 24), side);
          continue;
        }
        try_shapes(lanes, rows, elements);
        if (best_.cycles < machine.threshold(cycles_worth_a_search)) return;
      }
    }
  }

  /// Each lane adds for itself, in blocks of the last reduced axis that depend on that alone.
  void try_fixed_order(std::int64_t elements) {
    AxisList reduced;
    for (std::size_t axis = 0; axis < nest_.axes.size(); ++axis) {
      if (nest_.axes[axis].is_reduced()) reduced.push_back(axis);
    }
    const std::int64_t count = std::min(nest_.axes[reduced.back()].extent, fixed_rows);
    const TileSide rows{AxisList(1, reduced.back()), count, count};
    const auto vector = target_.machine.kernels->vector_bytes /
                        static_cast<std::int64_t>(size_of(nest_.map->root().type));
    for (const AxisList& axes : sides(reduced)) {
      if (const std::optional<TileSide> lanes =
              side_of(axes, std::max<std::int64_t>(elements / count, 1), 8 * vector))
        try_loop_orders({*lanes, rows});
    }
  }

  static bool has(const AxisList& list, int axis) { return std::ranges::count(list, axis) > 0; }

  /// The leading axes of the largest tensors, the longest axes alone, and no axis.
  std::vector<AxisList> sides(const AxisList& taken) const {
    std::vector<AxisList> all;
    const auto add = [&](const AxisList& side) {
      const auto is_same = [&](const AxisList& other) { return std::ranges::equal(side, other); };
      if (std::ranges::none_of(all, is_same)) all.push_back(side);
    };
    for (const AxisList& order : orders_) {
      AxisList side;
      std::int64_t elements = 1;
      for (const int axis : order) {
        if (has(taken, axis)) continue;
        const MapAxis& next = nest_.axes[axis];
        if (elements > max_tile_elements / 8 ||
            (!side.empty() && next.is_reduced() != nest_.axes[side[0]].is_reduced()))
          break;
        side.push_back(axis);
        elements *= std::min(next.extent, max_tile_elements);
        add(side);
      }
    }
    std::array<int, 2> lone{};
    for (const int axis : longest_) {
      if (!has(taken, axis) && lone[nest_.axes[axis].is_reduced() ? 1 : 0]++ < max_lone_axes)
        add(AxisList(1, axis));
    }
    if (all.empty() || !taken.empty()) add({});
    return all;
  }

  /// Of about equal parts, each a whole number of `multiple`s if that can be.
  std::optional<TileSide> side_of(const AxisList& axes, std::int64_t most,
                                  std::int64_t multiple) const {
    TileSide side{axes};
    if (axes.empty()) return side;
    for (const int axis : axes) side.elements *= axis == side.last() ? 1 : nest_.axes[axis].extent;
    if (axes.size() > 1 && 2 * side.elements > most) return std::nullopt;
    const std::int64_t extent = nest_.axes[side.last()].extent;
    const std::int64_t room = std::max<std::int64_t>(most / side.elements, 1);
    std::int64_t step = multiple / std::gcd(multiple, side.elements);
    while (step > room) step /= 2;
    side.chunk =
        std::min(extent, round_up(divide_up(extent, divide_up(extent, room / step * step)), step));
    if (extent <= room) side.chunk = extent;
    side.elements *= side.chunk;
    return side;
  }

  void try_shapes(const AxisList& lanes, const AxisList& rows, std::int64_t elements) {
    const std::optional<TileSide> widest = side_of(lanes, elements, 1);
    if (!widest) return;
    attempt(lanes, rows, elements, std::max<std::int64_t>(elements / widest->elements, 1));
    std::int64_t last = elements / widest->elements;
    for (const std::int64_t count :
         {std::int64_t{4}, transposing_rows, 2 * transposing_rows, max_reduced_rows}) {
      const std::optional<TileSide> tall = side_of(rows, count, 1);
      if (!tall || tall->elements <= last || elements / tall->elements < splat_elements) continue;
      last = tall->elements;
      attempt(lanes, rows, elements / tall->elements, count);
    }
  }

  void attempt(const AxisList& lane_axes, const AxisList& row_axes, std::int64_t lanes,
               std::int64_t rows) {
    const bool reduces_rows = !row_axes.empty() && nest_.axes[row_axes[0]].is_reduced();
    const auto vector = target_.machine.kernels->vector_bytes /
                        static_cast<std::int64_t>(size_of(nest_.map->root().type));
    const std::optional<TileSide> across = side_of(lane_axes, lanes, 8 * vector);
    const std::optional<TileSide> down =
        side_of(row_axes, reduces_rows ? std::min(rows, max_reduced_rows) : rows, vector);
    if (!across || !down || (nest_.reduces() && !reduces_rows && !across->is_reduced(nest_)))
      return;
    try_loop_orders({*across, *down});
  }

  void try_loop_orders(MapTile tile) {
    add_loops(tile);
    consider(tile);
    // A tile that is moved can serve many others, if it stays while they go by.
    const auto is_kept = [&](const MapLoop& loop) { return !nest_.axes[loop.axis].is_reduced(); };
    auto* const first = std::ranges::find_if(tile.loops, is_kept);
    for (int tensor = 0; tensor < nest_.result() && first == tile.loops.begin(); ++tensor) {
      const auto stays = [&](const MapLoop& loop) {
        return nest_.axes[loop.axis].stride[tensor] == 0;
      };
      auto* const found = std::find_if(first, tile.loops.end(), stays);
      if (found == first || found == tile.loops.end() || is_in_reach(nest_, tile, tensor)) continue;
      std::rotate(first, found, found + 1);
      consider(tile);
    }
  }

  void add_loops(MapTile& tile) const {
    for (int axis = 0; axis < std::ssize(nest_.axes); ++axis) {
      const std::int64_t extent = nest_.axes[axis].extent;
      const bool is_inside = has(tile.lanes.axes, axis) || has(tile.rows.axes, axis);
      const std::int64_t chunk = axis == tile.lanes.last()  ? tile.lanes.chunk
                                 : axis == tile.rows.last() ? tile.rows.chunk
                                 : is_inside                ? extent
                                                            : 1;
      if (chunk < extent) tile.loops.push_back({axis, chunk, divide_up(extent, chunk)});
    }
    tile.loops.sort_by([&](const MapLoop& loop) {
      const MapAxis& axis = nest_.axes[loop.axis];
      // The nearest that the next tile lies in any tensor, where a small one counts for little.
      double distance = endless;
      for (int tensor = 0; tensor < bytes_.size(); ++tensor) {
        const auto step = static_cast<double>(std::abs(axis.stride[tensor]));
        if (step > 0) distance = std::min(distance, step / (bytes_[tensor] * bytes_[tensor]));
      }
      const bool is_fixed = nest_.map->has_fixed_order && axis.is_reduced();
      return std::pair(!axis.is_reduced(), is_fixed ? -loop.axis : distance);
    });
  }

  void consider(MapTile& tile) {
    tile.cycles = cycles_of(nest_, tile, target_);
    // A lot gives each tile the same chance.
    lot_ = lot_ * 6364136223846793005U + 1442695040888963407U;
    const bool wins = target_.overrides.seed != 0 ? (lot_ >> 33) % ++tried_ == 0
                                                  : tile.cycles < clear_gain * best_.cycles;
    if (wins) best_ = tile;
  }

  const MapNest& nest_;
  const Target& target_;
  PerAxis<double> bytes_;  ///< By tensor.
  std::vector<AxisList> orders_;
  AxisList longest_;
  MapTile best_;
  std::uint64_t lot_ = target_.overrides.seed;
  std::uint64_t tried_ = 0;
};

}  // namespace

MapTile choose_tile(const MapNest& nest, const Target& target) {
  return Search(nest, target).best();
}

}  // namespace einloom::detail
