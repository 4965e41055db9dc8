#include "choose/bucketing.hpp"

#include <bit>
#include <cmath>

namespace einloom::detail {
namespace {

// By design: 8 buckets to an octave, and none for a step that repays a search of its own.
constexpr std::int64_t least_rounded_extent = 128;
constexpr std::uint64_t buckets_per_octave = 8;
constexpr double max_products = 2e8;
constexpr double max_bytes = 0x1p24;

std::int64_t rounded(std::int64_t extent) {
  if (extent < least_rounded_extent) return extent;
  const auto bucket =
      static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(extent) / buckets_per_octave);
  const std::int64_t lowest_bit = extent & -extent;
  return lowest_bit >= bucket ? extent : round_up(extent, bucket) - lowest_bit;
}

DecisionMemo::Key key_of(const Nest& nest, const Target& target) {
  DecisionMemo::Key key{};
  int length = 0;
  const auto add = [&](auto... parts) {
    ((key[length++] = static_cast<std::int64_t>(parts)), ...);
  };
  add(target.scratch_bytes, target.partial_bytes,
      2 * target.shared_bytes + (target.is_parallel ? 1 : 0), nest.arithmetic,
      2 * static_cast<int>(nest.semiring) + (nest.has_a ? 1 : 0));
  for (const Side side : all_sides) {
    const Descriptor& descriptor = nest.descriptors[side];
    add((descriptor.is_constant ? 1 << 16 : 0) | static_cast<int>(descriptor.stored) << 8 |
            static_cast<int>(descriptor.via),
        std::bit_cast<std::int64_t>(descriptor.bytes_since_use));
    // Rounding may change the order of the strides, but not this list.
    std::int64_t order = 1;
    for (const int index : nest.by_stride[side]) order = order * max_bucketed_axes + index;
    add(order);
  }
  for (const Axis& axis : nest.axes)
    add(axis.extent, axis.stride[side_a], axis.stride[side_b], axis.stride[side_c]);
  return key;
}

}  // namespace

std::optional<Nest> bucketed_nest(const Nest& nest) {
  if (nest.axes.size() > max_bucketed_axes || nest.products() > max_products ||
      nest.bytes() > max_bytes ||
      std::ranges::all_of(nest.axes, [](const Axis& x) { return rounded(x.extent) == x.extent; }))
    return std::nullopt;

  std::optional<Nest> result = nest;
  result->extent.fill(1);
  for (Axis& axis : result->axes) {
    axis.extent = rounded(axis.extent);
    result->extent[axis.group] *= static_cast<double>(axis.extent);
  }
  for (const Side side : all_sides) {
    double elements = std::min(nest.elements[side], 1.0);
    int inner = -1;
    for (const int index : nest.by_stride[side]) {
      Axis& axis = result->axes[index];
      elements *= static_cast<double>(axis.extent);
      // Adjacent axes stay adjacent.
      if (inner >= 0 &&
          axis.stride[side] == nest.axes[inner].stride[side] * nest.axes[inner].extent) {
        axis.stride[side] = result->axes[inner].stride[side] * result->axes[inner].extent;
      }
      inner = index;
    }
    result->elements[side] = elements;
    double& since_use = result->descriptors[side].bytes_since_use;
    if (since_use > 0) since_use = std::exp2(std::round(std::log2(since_use)));
  }
  return result;
}

Decision DecisionMemo::find(const Nest& bucketed, const Target& target,
                            Decision (*search)(const Nest&, const Target&)) {
  const Key key = key_of(bucketed, target);
  std::uint64_t hash = 0;
  for (const std::int64_t part : key) hash = (std::rotl(hash, 23) ^ part) * 0x9e3779b97f4a7c15U;
  Entry& entry = entries_[hash >> 56];
  if (entry.is_taken.test_and_set(std::memory_order_acquire)) return search(bucketed, target);
  // On so few axes, a search neither allocates nor throws.
  if (entry.key != key) {
    const Decision found = search(bucketed, target);
    entry.key = key;
    entry.scheme = found.scheme;
    std::ranges::copy(found.tiling.chunks, entry.chunks.begin());
  }
  Decision decision{entry.scheme, {}};
  for (int index = 0; index < bucketed.axes.size(); ++index)
    decision.tiling.chunks.push_back(entry.chunks[index]);
  entry.is_taken.clear(std::memory_order_release);
  return decision;
}

}  // namespace einloom::detail
