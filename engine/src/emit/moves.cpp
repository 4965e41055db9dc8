#include "emit/moves.hpp"

#include <bit>
#include <bitset>
#include <cstdlib>
#include <optional>
#include <span>

namespace einloom::detail {
namespace {

// For the inner table. Fitted on Zen 5: a short one restarts often, and a long one fills the cache.
constexpr std::int64_t least_hops = 6;
constexpr std::int64_t enough_hops = 16;
constexpr std::int64_t most_hops = 256;

/// An axis walked `span` elements at a time; the last hop overlaps the one before if it must.
struct Walk {
  BoxAxis axis;
  std::int64_t span;

  std::int64_t count() const { return span == 1 ? axis.extent : divide_up(axis.extent, span); }
};

double elements_of(const Box& box) {
  double elements = 1;
  for (const BoxAxis& axis : box.axes) elements *= static_cast<double>(axis.extent);
  return elements;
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
      const std::int64_t at = std::min(index * walk.span, walk.axis.extent - walk.span);
      for (std::int64_t old = 0; old < filled; ++old) {
        hops[index * filled + old] = {hops[old].from + at * walk.axis.from,
                                      hops[old].to + at * walk.axis.to};
      }
    }
    filled *= count;
  }
  return {hops, total};
}

void sort_walks(PerAxis<Walk>& walks, const Box& box) {
  walks.sort_by([&](const Walk& walk) {
    return std::abs(box.writes_in_order ? walk.axis.to : walk.axis.from) * walk.span;
  });
}

/// Shares the walks between two tables, so that neither is as long as their product.
void add_hops(PerAxis<Walk> walks, bool has_inner, const Box& box, MoveTables& tables,
              TableStore& store) {
  sort_walks(walks, box);
  int inner = 0;
  for (std::int64_t count = 1; has_inner && inner < walks.size(); ++inner) {
    const std::int64_t longer = count * walks[inner].count();
    if (count >= enough_hops || (count >= least_hops && longer > most_hops)) break;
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

std::optional<Move> emit_windows(const Box& box, const Machine& machine, TableStore& store) {
  const PerAxis<BoxAxis> pattern = window_pattern(box, machine);
  PerAxis<Walk> walks;
  // Windows stay between the pattern's own first and last source, so inside the tensor.
  std::int64_t begin = 0;
  std::int64_t end = box.element_bytes;
  for (const BoxAxis& axis : pattern) {
    walks.push_back({axis, 1});
    (axis.from < 0 ? begin : end) += axis.from * (axis.extent - 1);
  }
  if (end - begin < machine.kernels->vector_bytes) return std::nullopt;
  const Hops elements = make_hops({walks.begin(), walks.end()}, store);

  const std::int64_t lanes = machine.kernels->vector_bytes / box.element_bytes;
  Move move{.elements = elements_of(box)};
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
  move.kernel = machine.kernels->move_kernel({MoveKind::windows, window_lane_bytes, windows});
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

/// For records of a few elements on one side, and a long run for each field on the other.
std::optional<Move> emit_zip(const Box& box, const Machine& machine, TableStore& store) {
  const int element = box.element_bytes;
  const int vector_bytes = machine.kernels->vector_bytes;
  if ((element != 4 && element != 8) || box.axes.size() < 2 || box.axes[0].to != element)
    return std::nullopt;
  const bool zips = box.axes[0].extent <= max_zipped_runs;
  const BoxAxis* const run = &box.axes[zips ? 1 : 0];
  const BoxAxis* const fields =
      zips ? &box.axes[0] : std::ranges::find(box.axes, element, &BoxAxis::from);
  if (fields == box.axes.end() || fields == run || fields->extent > max_zipped_runs ||
      (zips ? run->from : run->to) != element ||
      (zips ? run->to : run->from) != fields->extent * element ||
      run->extent * element < zipped_vectors_per_tick * vector_bytes)
    return std::nullopt;
  Move move{machine.kernels->move_kernel(
      {zips ? MoveKind::zip : MoveKind::unzip, element, static_cast<int>(fields->extent)})};
  move.elements = elements_of(box);
  move.tables.run_bytes = run->extent * element;
  move.tables.across = make_hops(std::array{Walk{*fields, 1}}, store);
  PerAxis<Walk> rest;
  for (const BoxAxis& axis : box.axes) {
    if (&axis != run && &axis != fields) rest.push_back({axis, 1});
  }
  add_hops(rest, true, box, move.tables, store);
  move.ticks =
      static_cast<double>(move.tables.outer.count * move.tables.inner.count *
                          divide_up(move.tables.run_bytes, zipped_vectors_per_tick * vector_bytes));
  return move;
}

Move emit_method(const Box& box, const MoveMethod& method, const Machine& machine,
                 TableStore& store) {
  Move move{machine.kernels->move_kernel(method.shape)};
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
  if (method.shape.kind == MoveKind::interleave) {
    move.tables.across = hops_along(method.across);
    covered[1] = true;
  }
  PerAxis<Walk> rest;
  for (int index = 0; index < box.axes.size(); ++index) {
    if (!covered[index]) rest.push_back({box.axes[index], 1});
  }
  sort_walks(rest, box);
  if (method.shape.kind == MoveKind::elements && !rest.empty() && rest[0].count() >= enough_hops) {
    move.kernel = machine.kernels->move_kernel({MoveKind::strided, method.shape.element_bytes, 0});
    Hop* stride = store.make<Hop>(1);
    *stride = {rest[0].axis.from, rest[0].axis.to};
    move.tables.inner = {stride, rest[0].count()};
    move.tables.outer = make_hops({rest.begin() + 1, rest.end()}, store, box.origin);
  } else {
    add_hops(rest, !transposes, box, move.tables, store);
  }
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

Move emit_move(Box box, const Machine& machine, TableStore& store) {
  simplify(box);
  const MoveMethod method = best_method(box, machine);
  // A zip is never the slower, so it needs no price of its own.
  std::optional<Move> move = emit_zip(box, machine, store);
  if (!move && window_cycles(box, machine) < method.cycles)
    move = emit_windows(box, machine, store);
  return move ? *move : emit_method(box, method, machine, store);
}

Move emit_runs(Box box, const Machine& machine, TableStore& store) {
  simplify(box);
  MoveMethod method = by_runs(box, machine);
  method.shape.kind = MoveKind::runs;
  return emit_method(box, method, machine, store);
}

}  // namespace einloom::detail
