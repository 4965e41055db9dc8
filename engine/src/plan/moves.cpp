#include "plan/moves.hpp"

#include <bit>
#include <bitset>
#include <cstdlib>
#include <limits>
#include <numeric>
#include <optional>
#include <span>

namespace einloom::detail {
namespace {

/// One way to do a move. Its kernel covers some axes itself, and hops along the rest.
struct Method {
  MoveShape shape{};
  double cycles = std::numeric_limits<double>::infinity();
  std::int64_t run_bytes = 0;
  AxisList inner;   ///< Adjacent in the destination.
  AxisList across;  ///< Adjacent in the source.
};

/// An axis walked `step` elements at a time; the last hop overlaps the one before if it must.
struct Walk {
  BoxAxis axis;
  std::int64_t step;

  std::int64_t count() const { return step == 1 ? axis.extent : divide_up(axis.extent, step); }
};

void simplify(Box& box) {
  box.axes.sort_by([](const BoxAxis& axis) { return std::abs(axis.to); });
  int kept = 0;
  for (const BoxAxis& axis : box.axes) {
    if (axis.extent == 1) continue;
    BoxAxis* last = kept > 0 ? &box.axes[kept - 1] : nullptr;
    if (last != nullptr && axis.from == last->from * last->extent &&
        axis.to == last->to * last->extent) {
      last->extent *= axis.extent;
    } else {
      box.axes[kept++] = axis;
    }
  }
  box.axes.truncate(kept);
}

/// The bytes that are contiguous on both sides: the first axis, or else one element.
std::int64_t shared_run(const Box& box) {
  const std::int64_t element = box.element_bytes;
  const bool shared = !box.axes.empty() && box.axes[0].from == element && box.axes[0].to == element;
  return shared ? element * box.axes[0].extent : element;
}

Method by_runs(const Box& box, const KernelSet& kernels) {
  Method method;
  method.run_bytes = shared_run(box);
  const auto unit = static_cast<int>(std::bit_floor<std::uint64_t>(
      std::min<std::int64_t>(method.run_bytes, kernels.vector_bytes)));
  const auto pieces = static_cast<double>(divide_up(method.run_bytes, unit));
  method.shape = {pieces == 1 ? MoveKind::elements : MoveKind::runs, unit, 0};
  method.cycles = (pieces == 1 ? 1.7 : 3 + 1.8 * pieces) * box.element_bytes /
                  static_cast<double>(method.run_bytes);
  return method;
}

Method by_transposes(const Box& box, const KernelSet& kernels) {
  Method method;
  const std::int64_t unit = method.run_bytes = shared_run(box);
  if (!std::has_single_bit<std::uint64_t>(unit) || 2 * unit > kernels.vector_bytes) return method;
  const std::int64_t widest = std::min<std::int64_t>(16, kernels.vector_bytes / unit);

  std::bitset<max_step_axes> taken;
  const auto extend = [&](AxisList& list, std::int64_t& length, std::int64_t BoxAxis::* stride) {
    if (length >= 4 * widest) return false;
    for (int index = 0; index < box.axes.size(); ++index) {
      if (taken[index] || box.axes[index].*stride != unit * length) continue;
      taken[index] = true;
      list.push_back(index);
      length *= box.axes[index].extent;
      return true;
    }
    return false;
  };
  std::int64_t written = 1;
  std::int64_t read = 1;
  const auto write_more = [&] { return extend(method.inner, written, &BoxAxis::to); };
  const auto read_more = [&] { return extend(method.across, read, &BoxAxis::from); };
  while (written <= read ? write_more() || read_more() : read_more() || write_more()) {
  }

  for (std::int64_t side = widest; side > 1 && side * unit >= 16; side /= 2) {
    if (side > written || side > read) continue;
    const double shuffles = std::countr_zero<std::uint64_t>(side) * (side * unit == 64 ? 1 : 0.7);
    const double block = 4 + static_cast<double>(side) * std::max(shuffles + 0.5, 2.0);
    const double cycles = block * static_cast<double>(divide_up(written, side)) *
                          static_cast<double>(divide_up(read, side)) * box.element_bytes /
                          (static_cast<double>(written) * static_cast<double>(read * unit));
    if (cycles >= method.cycles) continue;
    method.cycles = cycles;
    method.shape = {MoveKind::transpose, static_cast<int>(unit), static_cast<int>(side)};
  }
  return method;
}

/// The leading axes that make whole vectors in the destination, the last perhaps cut short.
/// Empty if the destination has no run as long as a vector.
PerAxis<BoxAxis> window_pattern(const Box& box, const KernelSet& kernels) {
  const std::int64_t lanes = kernels.vector_bytes / box.element_bytes;
  PerAxis<BoxAxis> pattern;
  std::int64_t length = 1;
  for (BoxAxis axis : box.axes) {
    if (length >= lanes || axis.to != length * box.element_bytes) break;
    axis.extent = std::min(axis.extent, lanes / std::gcd(length, lanes));
    length *= axis.extent;
    pattern.push_back(axis);
  }
  if (length < lanes) pattern.truncate(0);
  return pattern;
}

/// Judges by the first vector alone.
double window_cycles(const Box& box, const KernelSet& kernels) {
  constexpr double never = std::numeric_limits<double>::infinity();
  if (box.element_bytes % window_lane_bytes != 0 || kernels.vector_bytes < 32) return never;
  PerAxis<BoxAxis> pattern = window_pattern(box, kernels);
  if (pattern.empty()) return never;
  BoxAxis& last = pattern.back();
  last.extent = std::min(last.extent, divide_up(kernels.vector_bytes, last.to));
  pattern.sort_by([](const BoxAxis& axis) { return std::abs(axis.from); });
  std::int64_t span = box.element_bytes;
  std::int64_t apart = 1;
  for (const BoxAxis& axis : pattern) {
    if (std::abs(axis.from) < kernels.vector_bytes) {
      span += std::abs(axis.from) * (axis.extent - 1);
    } else {
      apart *= axis.extent;
    }
  }
  const std::int64_t windows = apart * divide_up(span, kernels.vector_bytes);
  if (windows > max_windows || (apart == 1 && span < kernels.vector_bytes)) return never;
  return (1.5 + 1.2 * static_cast<double>(windows)) * box.element_bytes / kernels.vector_bytes;
}

Hops make_hops(std::span<const Walk> walks, TableStore& store, Hop origin = {}) {
  std::int64_t total = 1;
  for (const Walk& walk : walks) total *= walk.count();
  Hop* hops = store.make<Hop>(total);
  hops[0] = origin;
  std::int64_t filled = 1;
  for (const Walk& walk : walks) {
    const std::int64_t count = walk.count();
    for (std::int64_t index = 1; index < count; ++index) {
      const std::int64_t at = std::min(index * walk.step, walk.axis.extent - walk.step);
      for (std::int64_t old = 0; old < filled; ++old) {
        hops[index * filled + old] = {hops[old].from + at * walk.axis.from,
                                      hops[old].to + at * walk.axis.to};
      }
    }
    filled *= count;
  }
  return {hops, total};
}

/// Shares the walks between two tables, so that neither is as long as their product.
void add_hops(PerAxis<Walk> walks, bool has_inner, const Box& box, MoveTables& tables,
              TableStore& store) {
  walks.sort_by([&](const Walk& walk) {
    return std::abs(box.writes_in_order ? walk.axis.to : walk.axis.from) * walk.step;
  });
  int inner = 0;
  for (std::int64_t count = 1; has_inner && inner < walks.size(); ++inner) {
    const std::int64_t longer = count * walks[inner].count();
    if (count >= 16 || (count >= 6 && longer > 256)) break;
    count = longer;
  }
  const std::span<const Walk> all(walks.begin(), walks.end());
  if (has_inner) tables.inner = make_hops(all.first(inner), store);
  tables.outer = make_hops(all.subspan(inner), store, box.origin);
}

/// Covers one vector's sources with windows that end by `end`. Returns how many it took.
int cover(std::span<const Hop> elements, std::int64_t end, int element_bytes, Shuffle& shuffle) {
  const int parts = element_bytes / window_lane_bytes;
  const auto vector_bytes = static_cast<std::int64_t>(elements.size()) * element_bytes;
  std::uint32_t left = (1U << elements.size()) - 1;
  int windows = 0;
  for (; left != 0; ++windows) {
    if (windows == max_windows) return max_windows + 1;
    std::int64_t start = end - vector_bytes;
    for (std::uint32_t rest = left; rest != 0; rest &= rest - 1) {
      start = std::min(start, elements[std::countr_zero(rest)].from);
    }
    std::fill(shuffle.from + windows, std::end(shuffle.from), start);
    for (std::uint32_t rest = left; rest != 0; rest &= rest - 1) {
      const int element = std::countr_zero(rest);
      const std::int64_t place = elements[element].from - start;
      if (place >= vector_bytes) continue;
      left &= ~(1U << element);
      for (int part = 0; part < parts; ++part) {
        shuffle.source_lane[element * parts + part] = place / window_lane_bytes + part;
        shuffle.fills[windows] |= 1U << (element * parts + part);
      }
    }
  }
  return windows;
}

std::optional<Move> plan_windows(const Box& box, const KernelSet& kernels, TableStore& store) {
  const PerAxis<BoxAxis> pattern = window_pattern(box, kernels);
  PerAxis<Walk> walks;
  // Windows stay between the pattern's own first and last source, so inside the tensor.
  std::int64_t begin = 0;
  std::int64_t end = box.element_bytes;
  for (const BoxAxis& axis : pattern) {
    walks.push_back({axis, 1});
    (axis.from < 0 ? begin : end) += axis.from * (axis.extent - 1);
  }
  if (end - begin < kernels.vector_bytes) return std::nullopt;
  const Hops elements = make_hops({walks.begin(), walks.end()}, store);

  const std::int64_t lanes = kernels.vector_bytes / box.element_bytes;
  Move move;
  move.tables.shuffle_count = divide_up(elements.count, lanes);
  auto* shuffles = store.make<Shuffle>(move.tables.shuffle_count);
  int windows = 0;
  for (std::int64_t index = 0; index < move.tables.shuffle_count; ++index) {
    const Hop* first = elements.first + std::min(index * lanes, elements.count - lanes);
    shuffles[index] = {};
    shuffles[index].to = first->to;
    windows =
        std::max(windows, cover({first, first + lanes}, end, box.element_bytes, shuffles[index]));
  }
  if (windows > max_windows) return std::nullopt;
  move.kernel = kernels.move_kernel({MoveKind::windows, window_lane_bytes, windows});
  move.tables.shuffles = shuffles;

  walks.truncate(0);
  for (int index = pattern.size() - 1; index < box.axes.size(); ++index) {
    walks.push_back({box.axes[index], index < pattern.size() ? pattern[index].extent : 1});
  }
  add_hops(walks, true, box, move.tables, store);
  move.ticks = static_cast<double>(move.tables.outer.count * move.tables.shuffle_count *
                                   divide_up(move.tables.inner.count, hops_per_tick));
  return move;
}

Method best_method(const Box& box, const KernelSet& kernels) {
  const Method runs = by_runs(box, kernels);
  const Method transposes = by_transposes(box, kernels);
  return transposes.cycles < runs.cycles ? transposes : runs;
}

double elements_of(const Box& box) {
  double elements = 1;
  for (const BoxAxis& axis : box.axes) elements *= static_cast<double>(axis.extent);
  return elements;
}

Move plan_method(const Box& box, const Method& method, const KernelSet& kernels,
                 TableStore& store) {
  Move move{kernels.move_kernel(method.shape)};
  move.tables.run_bytes = method.run_bytes;
  move.tables.writes_in_order = box.writes_in_order;
  std::bitset<max_step_axes> covered(method.run_bytes > box.element_bytes ? 1 : 0);
  const auto hops_along = [&](const AxisList& list) {
    PerAxis<Walk> walks;
    for (const int index : list) {
      walks.push_back({box.axes[index], 1});
      covered[index] = true;
    }
    return make_hops({walks.begin(), walks.end()}, store);
  };
  const bool transposes = method.shape.kind == MoveKind::transpose;
  if (transposes) {
    move.tables.inner = hops_along(method.inner);
    move.tables.across = hops_along(method.across);
  }
  PerAxis<Walk> rest;
  for (int index = 0; index < box.axes.size(); ++index) {
    if (!covered[index]) rest.push_back({box.axes[index], 1});
  }
  add_hops(rest, !transposes, box, move.tables, store);
  std::int64_t ticks = move.tables.inner.count;
  if (method.shape.kind == MoveKind::runs)
    ticks *= divide_up(method.run_bytes, hops_per_tick * method.shape.element_bytes);
  if (method.shape.kind == MoveKind::elements) ticks = divide_up(ticks, hops_per_tick);
  if (transposes)
    ticks = divide_up(ticks, method.shape.width) *
            divide_up(move.tables.across.count, method.shape.width);
  move.ticks = static_cast<double>(ticks * move.tables.outer.count);
  move.elements = elements_of(box);
  return move;
}

}  // namespace

double move_cycles(Box box, const KernelSet& kernels) {
  simplify(box);
  return std::min(best_method(box, kernels).cycles, window_cycles(box, kernels));
}

Move plan_move(Box box, const KernelSet& kernels, TableStore& store) {
  simplify(box);
  const Method method = best_method(box, kernels);
  if (window_cycles(box, kernels) < method.cycles) {
    if (std::optional<Move> move = plan_windows(box, kernels, store)) {
      move->elements = elements_of(box);
      return *move;
    }
  }

  return plan_method(box, method, kernels, store);
}

Move plan_runs(Box box, const KernelSet& kernels, TableStore& store) {
  simplify(box);
  Method method = by_runs(box, kernels);
  method.shape.kind = MoveKind::runs;
  return plan_method(box, method, kernels, store);
}

}  // namespace einloom::detail
