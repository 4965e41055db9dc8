#include "choose/indexed/scheme.hpp"

#include <cmath>
#include <numeric>
#include <optional>

namespace einloom::detail {
namespace {

using Kind = IndexedScheme::Kind;

// By design.
constexpr double least_inner_entries = 16;  // Fewer do not repay a kernel's call.
constexpr std::int64_t least_dot_lanes = 4;
constexpr std::int64_t most_rows_of_a_gemm = 192;

// Fitted on Zen 5, in cycles for each entry.
constexpr double table_cycles = 0.4;
constexpr double row_cycles = 0.7;
constexpr double lane_cycles = 0.7;

bool is_indexed(const IndexedNest& nest, int axis) {
  const std::vector<std::int64_t>& stride = nest.axes[axis].stride;
  return std::any_of(stride.begin() + nest.factors, stride.end() - 1,
                     [](std::int64_t bytes) { return bytes != 0; });
}

bool is_adjacent(const IndexedNest& nest, int axis, int tensor) {
  return nest.axes[axis].stride[tensor] == nest.tensors[tensor].element_bytes();
}

/// Only real floats have kernels for strided lanes, and none for a dot along those.
std::optional<IndexedScheme> with_lanes(const IndexedNest& nest, int axis) {
  const MapAxis& own = nest.axes[axis];
  IndexedScheme scheme{own.is_reduced() ? Kind::dots : Kind::rows, axis};
  int rows = 0;
  for (int factor = 0; factor < nest.factors; ++factor) {
    rows += own.stride[factor] != 0 ? 1 : 0;
    if (own.stride[factor] != 0 && !is_adjacent(nest, axis, factor)) scheme.is_strided = true;
  }
  if (!own.is_reduced() && !is_adjacent(nest, axis, nest.result())) scheme.is_strided = true;
  const bool has_kernel =
      own.is_reduced() ? nest.is_plain() && !scheme.is_strided && own.extent >= least_dot_lanes
                       : nest.is_plain() || !scheme.is_strided;
  if (!has_kernel || is_indexed(nest, axis) || rows == 0 || rows > max_row_factors)
    return std::nullopt;
  return scheme;
}

/// The matrix has one axis that is summed against a row of another factor, and one that makes a row
/// of the result. Any other factor has neither.
std::optional<IndexedScheme> as_gemm(const IndexedNest& nest, const Target& target) {
  if (nest.matrix < 0 || !nest.is_plain() || !nest.is_looked_up(nest.matrix)) return std::nullopt;
  IndexedScheme gemm{Kind::gemm};
  for (int axis = 0; axis < std::ssize(nest.axes); ++axis) {
    const MapAxis& own = nest.axes[axis];
    if (is_indexed(nest, axis) || own.stride[nest.matrix] == 0) continue;
    int partners = 0;
    bool is_row = own.is_reduced() || is_adjacent(nest, axis, nest.result());
    for (int factor = 0; factor < nest.factors; ++factor) {
      if (factor == nest.matrix || own.stride[factor] == 0) continue;
      ++partners;
      is_row = is_row && is_adjacent(nest, axis, factor);
    }
    if (!is_row || partners != (own.is_reduced() ? 1 : 0)) continue;
    int& chosen = own.is_reduced() ? gemm.lanes : gemm.columns;
    if (chosen < 0 || own.extent > nest.axes[chosen].extent) chosen = axis;
  }
  if (gemm.lanes < 0 || gemm.columns < 0 || most_gemm_rows(nest, gemm, target) < 1)
    return std::nullopt;
  return gemm;
}

/// The axes that index arrays link, and each of the others alone.
std::vector<EntryAxes> linked_axes(const IndexedNest& nest, const IndexedScheme& scheme) {
  const auto axes = static_cast<int>(nest.axes.size());
  std::vector<int> leaders(axes + nest.positions.size());
  std::iota(leaders.begin(), leaders.end(), 0);
  const auto link = [&](int first, int second) {
    std::ranges::replace(leaders, int{leaders[second]}, int{leaders[first]});
  };
  for (int index = 0; index < std::ssize(nest.positions); ++index) {
    const auto [array, counter, clamp, stride] = nest.positions[index];
    for (int axis = 0; axis < axes; ++axis) {
      const std::vector<std::int64_t>& own = nest.axes[axis].stride;
      if (own[array] != 0 || (counter >= 0 && own[counter] != 0)) link(axis, axes + index);
    }
    for (int inner = 0; inner < index; ++inner) {
      if (nest.positions[inner].stride[array] != 0) link(axes + inner, axes + index);
    }
  }
  std::vector<EntryAxes> all(leaders.size());
  for (int item = 0; item < std::ssize(leaders); ++item) {
    EntryAxes& own = all[leaders[item]];
    if (item >= axes) {
      own.positions.push_back(item - axes);
    } else if (item != scheme.lanes && item != scheme.columns) {
      own.axes.push_back(item);
      own.entries *= static_cast<double>(nest.axes[item].extent);
    }
  }
  std::erase_if(all, [](const EntryAxes& x) { return x.axes.empty() && x.positions.empty(); });
  return all;
}

int largest_tensor(const IndexedNest& nest) {
  int largest = nest.result();
  for (int factor = 0; factor < nest.factors; ++factor) {
    const auto weight = [&](int tensor) {
      return std::pair(nest.bytes(tensor), nest.reach_bytes(tensor));
    };
    if (weight(factor) > weight(largest)) largest = factor;
  }
  return largest;
}

/// The least step that these take in a tensor.
double stride_in(const IndexedNest& nest, const EntryAxes& some, int tensor) {
  double least = endless;
  const auto note = [&](std::int64_t stride) {
    if (stride != 0) least = std::min(least, static_cast<double>(std::abs(stride)));
  };
  for (const int axis : some.axes) note(nest.axes[axis].stride[tensor]);
  for (const int position : some.positions) note(nest.positions[position].stride[tensor]);
  return least;
}

/// An index array is best read in its own order.
void sort_axes(const IndexedNest& nest, EntryAxes& some) {
  std::ranges::sort(some.positions);
  const int largest = largest_tensor(nest);
  const int leader = some.positions.empty() ? largest : nest.positions[some.positions[0]].array;
  some.axes.sort_by([&](int axis) {
    const auto step = [&](int tensor) {
      const std::int64_t stride = std::abs(nest.axes[axis].stride[tensor]);
      return stride == 0 ? INT64_MAX : stride;
    };
    return std::pair(step(leader), step(largest));
  });
}

void choose_levels(const IndexedNest& nest, IndexedScheme& scheme) {
  const std::vector<EntryAxes> all = linked_axes(nest, scheme);
  const int largest = largest_tensor(nest);
  const auto best = std::ranges::min_element(all, {}, [&](const EntryAxes& some) {
    return std::pair(-std::min(some.entries, least_inner_entries), stride_in(nest, some, largest));
  });
  for (const EntryAxes& some : all) {
    const auto is_looked_up = [&](int x) { return nest.positions[x].stride[nest.matrix] != 0; };
    const bool is_inner = scheme.kind == Kind::gemm
                              ? std::ranges::any_of(some.positions, is_looked_up) ||
                                    stride_in(nest, some, nest.matrix) == endless
                              : &some == &*best || best->entries < least_inner_entries;
    EntryAxes& level = is_inner ? scheme.inner : scheme.outer;
    for (const int axis : some.axes) level.axes.push_back(axis);
    level.positions.insert(level.positions.end(), some.positions.begin(), some.positions.end());
    level.entries *= some.entries;
  }
  sort_axes(nest, scheme.inner);
  sort_axes(nest, scheme.outer);
}

double cycles_of(const IndexedNest& nest, const IndexedScheme& scheme, const Machine& machine) {
  const Prices& prices = machine.prices;
  const auto extent = [&](int axis) {
    return axis < 0 ? 1 : static_cast<double>(nest.axes[axis].extent);
  };
  const double entries = scheme.inner.entries * scheme.outer.entries;
  double cycles = prices.step + scheme.outer.entries * 2 * prices.kernel_call;
  for (const EntryAxes* level : {&scheme.inner, &scheme.outer})
    cycles += level->entries * table_cycles * static_cast<double>(level->positions.size());
  for (int tensor = 0; tensor <= nest.result(); ++tensor) {
    const double reach = nest.reach_bytes(tensor);
    const Level level =
        machine.level_holding(std::max(reach, nest.tensors[tensor].descriptor.bytes_since_use));
    cycles += nest.bytes(tensor) * machine.read_cycles(level);
    if ((tensor >= nest.factors && tensor < nest.result()) ||
        (tensor == nest.matrix && scheme.kind == Kind::gemm))
      continue;
    const auto element = static_cast<double>(nest.tensors[tensor].element_bytes());
    double lanes = 1;
    double row = element;  // With the gaps that come along in its cache lines.
    for (const int axis : {scheme.lanes, scheme.columns}) {
      if (axis < 0 || nest.axes[axis].stride[tensor] == 0) continue;
      lanes = extent(axis);
      row = lanes *
            static_cast<double>(std::min(std::abs(nest.axes[axis].stride[tensor]), line_bytes));
    }
    cycles += entries * (scheme.is_strided || lanes <= max_lone_lanes
                             ? std::ceil(lanes / max_lone_lanes) * row_cycles + lanes * lane_cycles
                             : row_cycles + std::ceil(row / machine.kernels->vector_bytes) *
                                                machine.vector_cycles(prices.unaligned_load));
    // A whole cache line comes for each entry, however little of it is used.
    if (stride_in(nest, scheme.inner, tensor) >= line_bytes && nest.is_looked_up(tensor))
      cycles += entries * std::max<double>(row, line_bytes) * machine.read_cycles(level) / 2;
  }
  if (scheme.is_strided)
    cycles += scheme.outer.entries * extent(scheme.lanes) / max_lone_lanes * prices.kernel_call;
  if (scheme.kind == Kind::dots) cycles += entries * prices.reduction;
  if (scheme.kind == Kind::gemm) {
    cycles += entries * extent(scheme.lanes) * extent(scheme.columns) *
              machine.product_cycles(nest.tensors.back().descriptor.stored);
  }
  return cycles;
}

}  // namespace

std::int64_t most_gemm_rows(const IndexedNest& nest, const IndexedScheme& scheme,
                            const Target& target) {
  const std::int64_t row_bytes =
      (nest.axes[scheme.lanes].extent + nest.axes[scheme.columns].extent) *
      nest.tensors.back().element_bytes();
  return std::min(most_rows_of_a_gemm,
                  static_cast<std::int64_t>(target.scratch_bytes / 3) / row_bytes);
}

IndexedScheme choose_scheme(const IndexedNest& nest, const Target& target) {
  const auto finished = [&](IndexedScheme scheme) {
    choose_levels(nest, scheme);
    scheme.cycles = cycles_of(nest, scheme, target.machine);
    return scheme;
  };
  if (const std::optional<IndexedScheme> gemm = as_gemm(nest, target)) return finished(*gemm);
  IndexedScheme best = finished({});
  for (int axis = 0; axis < std::ssize(nest.axes); ++axis) {
    std::optional<IndexedScheme> scheme = with_lanes(nest, axis);
    if (!scheme) continue;
    scheme = finished(*std::move(scheme));
    if (scheme->cycles < best.cycles) best = *std::move(scheme);
  }
  return best;
}

}  // namespace einloom::detail
