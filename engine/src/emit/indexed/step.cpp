#include "emit/indexed/step.hpp"

#include <cmath>

#include "kernels/conversion.hpp"

namespace einloom::detail {
namespace {

using Kind = IndexedScheme::Kind;

// Fitted on Zen 5.
constexpr std::int64_t usual_entries = 512;
constexpr double far_share = 0.5;  // Of L2.

// By design.
constexpr std::int64_t gemm_entries = 8192;  // The more, the more share each matrix.
constexpr std::int64_t converted_elements = 1024;
constexpr std::int64_t least_converted_entries = 16;
constexpr std::int64_t widest_element = 32;  // An extended complex128.
constexpr double outer_entries_worth_grouping = 4;
constexpr std::array<std::int64_t, 15> gemm_rows{1,  2,  4,  8,   12,  18,  24, 36,
                                                 48, 72, 96, 120, 144, 168, 192};

/// From one tensor's elements to another's, as a map would load and store them.
std::vector<ConvertKernel> conversions(const MapTensor& from, const MapTensor& to,
                                       const KernelSet& kernels) {
  std::vector<ConvertKernel> all;
  DType type = from.descriptor.stored;
  const auto convert = [&](DType next) {
    if (next == type) return;
    const ConvertKernel wide = kernels.conversion(type, next);
    all.push_back(wide != nullptr ? wide : convert_kernel(kernels, type, next));
    type = next;
  };
  convert(from.via(to.descriptor.stored));
  if (from.descriptor.conjugated && is_complex(type)) all.push_back(conjugation_kernel(type));
  convert(to.via(to.descriptor.stored));
  convert(to.descriptor.stored);
  if (all.empty() && from.is_extended == to.is_extended) return all;
  if (from.is_extended) all.insert(all.begin(), from_extended_kernel(from.descriptor.stored));
  if (to.is_extended) all.push_back(to_extended_kernel(type));
  return all;
}

class IndexedEmitter {
 public:
  IndexedEmitter(const IndexedNest& nest, const IndexedScheme& scheme, const Target& target)
      : nest_(nest),
        scheme_(scheme),
        target_(target),
        kernels_(*target.machine.kernels),
        step_{scheme.kind, &kernels_.indexed()} {}

  IndexedStep emit(bool is_first, bool sums_pieces, GemmPlanner plan_gemm) && {
    const bool adds = !is_first || sums_pieces || nest_.reduces() || nest_.factors > 1 ||
                      (nest_.is_plain() && nest_.coefficient != 1);
    const MapTensor& result = nest_.tensors.back();
    step_.cycles = scheme_.cycles;
    step_.lanes = extent_of(scheme_.lanes);
    step_.element_bytes = result.element_bytes();
    step_.source_bytes = nest_.tensors[0].element_bytes();
    step_.row_bytes =
        step_.element_bytes * (scheme_.kind == Kind::rows   ? step_.lanes
                               : scheme_.kind == Kind::gemm ? extent_of(scheme_.columns)
                                                            : 1);
    if (adds)
      step_.adding =
          adding_for(kernels_, result.descriptor.stored, nest_.semiring, result.is_extended);
    std::vector<ConvertKernel> converts = conversions(nest_.tensors[0], result, kernels_);
    const std::int64_t most = most_entries(!converts.empty());
    if (scheme_.kind == Kind::gemm) add_gemms(plan_gemm);
    step_.inner = level_of(scheme_.inner, most);
    step_.outer = level_of(scheme_.outer, most);
    if (!converts.empty()) add_packing(std::move(converts));
    if (adds) add_sums();
    add_rows();
    step_.row_kernel = row_kernel(*step_.kernels);
    if (adds && is_first) add_clearing();
    add_streams();
    if (!step_.packing && step_.streams.empty() && (!adds || step_.products != nullptr))
      step_.kept_row_kernel = row_kernel(step_.kernels->kept);
    for (std::size_t& buffer : step_.buffers) buffer = reserve(buffer_bytes_);
    return std::move(step_);
  }

 private:
  std::int64_t extent_of(int axis) const { return axis < 0 ? 1 : nest_.axes[axis].extent; }

  std::size_t reserve(std::int64_t bytes) {
    return std::exchange(step_.scratch_bytes, step_.scratch_bytes + round_up(bytes, line_bytes));
  }

  std::size_t reserve_table(std::int64_t entries) { return reserve(8 * (entries + entries_ahead)); }

  template <class Offset>
  const std::int64_t* table_of(std::int64_t entries, const Offset& offset) {
    auto* const table = step_.tables.make<std::int64_t>(entries + entries_ahead);
    for (std::int64_t entry = 0; entry < entries + entries_ahead; ++entry)
      table[entry] = entry < entries ? offset(entry) : 0;
    return table;
  }

  const std::int64_t* spaced(std::int64_t entries, std::int64_t bytes) {
    return table_of(entries, [bytes](std::int64_t entry) { return entry * bytes; });
  }

  std::int64_t most_entries(bool converts) {
    const int side = target_.machine.policies.tile_side;
    const auto bytes_of_an_entry =
        static_cast<std::int64_t>(32 * nest_.tensors.size()) + 4 * grouping_words + 64;
    const auto room = static_cast<std::int64_t>(target_.scratch_bytes / 3);
    std::int64_t most = scheme_.kind == Kind::gemm ? gemm_entries : usual_entries;
    most = std::min(side > 0 ? std::int64_t{3} * side : most, room / bytes_of_an_entry);
    if (converts) {
      const std::int64_t elements =
          std::clamp<std::int64_t>(room / widest_element / 2, 1, converted_elements);
      step_.packed_lanes =
          std::min(step_.lanes, std::max<std::int64_t>(elements / least_converted_entries, 1));
      most = std::min(most, elements / step_.packed_lanes);
    }
    return std::max<std::int64_t>(most, 1);
  }

  /// A tile has all of some axes, and a chunk of the next.
  EntryLevel level_of(const EntryAxes& some, std::int64_t most) {
    EntryLevel level;
    std::vector<MapAxis> inside;
    for (const int index : some.axes) {
      const MapAxis& axis = nest_.axes[index];
      const std::int64_t room = level.loops.empty() ? most / level.entries : 1;
      const std::int64_t count = divide_up(axis.extent, room);
      const std::int64_t chunk = divide_up(axis.extent, count);
      if (level.loops.empty()) level.edge = level.entries * (axis.extent - (count - 1) * chunk);
      level.entries *= chunk;
      level.tiles *= count;
      inside.push_back({chunk, axis.stride});
      if (count == 1) continue;
      for (std::int64_t& stride :
           level.loops.emplace_back(EntryLevel::Loop{count, axis.stride}).stride)
        stride *= chunk;
    }
    const std::int64_t* const zeros = spaced(level.entries, 0);
    for (int tensor = 0; tensor <= nest_.result(); ++tensor) {
      const auto moves = [&](const MapAxis& axis) { return axis.stride[tensor] != 0; };
      const auto leads = [&](int x) { return nest_.positions[x].stride[tensor] != 0; };
      EntryLevel::Tensor& own = level.tensors.emplace_back(EntryLevel::Tensor{zeros});
      if (std::ranges::any_of(inside, moves))
        own.offsets = offsets_of(inside, level.entries, tensor);
      if (std::ranges::any_of(some.positions, leads)) own.filled = reserve_table(level.entries);
      own.varies = own.offsets != zeros || std::ranges::any_of(some.positions, leads);
    }
    for (const int position : some.positions) add_position(nest_.positions[position], level);
    mark_what_leads_to_result(level);
    return level;
  }

  const std::int64_t* offsets_of(std::span<const MapAxis> axes, std::int64_t entries, int tensor) {
    return table_of(entries, [&](std::int64_t entry) {
      std::int64_t offset = 0;
      for (const MapAxis& axis : axes) {
        offset += entry % axis.extent * axis.stride[tensor];
        entry /= axis.extent;
      }
      return offset;
    });
  }

  bool is_adjacent(const EntryLevel& level, int tensor) const {
    const std::int64_t bytes = nest_.tensors[tensor].element_bytes();
    const auto leads = [&](const auto& position) { return position.stride[tensor] != 0; };
    for (std::int64_t entry = 0; entry < level.entries; ++entry) {
      if (level.tensors[tensor].offsets[entry] != entry * bytes) return false;
    }
    return std::ranges::none_of(level.positions, leads);
  }

  void add_position(const IndexedNest::Position& given, EntryLevel& level) {
    EntryLevel::Position position{given};
    const MapTensor& array = nest_.tensors[given.array];
    const DType stored = array.descriptor.stored;
    const bool is_read_as_it_is =
        !array.is_extended &&
        (stored == DType::int32 || (!is_inexact(stored) && size_of(stored) == 8));
    position.element_bytes = array.element_bytes();
    if (!is_read_as_it_is || given.counter >= 0 || !is_adjacent(level, given.array)) {
      const MapTensor as_stored{{stored, stored}, false, array.is_extended};
      const MapTensor wide{{DType::int64, DType::int64}};
      position.packing = {.stored = spaced(level.entries, array.element_bytes())};
      if (!is_read_as_it_is || given.counter >= 0)
        position.packing->conversions = conversions(as_stored, wide, kernels_);
      buffer_bytes_ = std::max(buffer_bytes_, level.entries * widest_element);
    }
    position.is_wide = stored != DType::int32 || given.counter >= 0;
    level.positions.push_back(std::move(position));
  }

  void mark_what_leads_to_result(EntryLevel& level) const {
    std::vector<int> wanted{nest_.result()};
    for (auto own = level.positions.rbegin(); own != level.positions.rend(); ++own) {
      own->leads_to_result =
          std::ranges::any_of(wanted, [&](int tensor) { return own->stride[tensor] != 0; });
      if (own->leads_to_result) wanted.push_back(own->array);
    }
  }

  void add_packing(std::vector<ConvertKernel> converts) {
    const std::int64_t entries = step_.inner.entries;
    step_.packing = {std::move(converts), spaced(entries, step_.packed_lanes * step_.source_bytes),
                     spaced(entries, step_.packed_lanes * step_.element_bytes)};
    buffer_bytes_ = std::max(buffer_bytes_, entries * step_.packed_lanes * widest_element);
  }

  template <class T>
  const void* repeated(double number) {
    T* const table = step_.tables.make<T>(round_up(step_.inner.entries, 2));
    std::fill_n(table, step_.inner.entries, static_cast<T>(number));
    return table;
  }

  void add_sums() {
    const DType real = real_of(nest_.tensors.back().descriptor.stored);
    const auto numbers = [&](double number) {
      return real == DType::float32 ? repeated<float>(number) : repeated<double>(number);
    };
    const std::int64_t entries = step_.inner.entries;
    step_.ones = numbers(1);
    step_.redirected = reserve_table(entries);
    if (nest_.is_plain()) {
      step_.products = &step_.kernels->products[real == DType::float64 ? 1 : 0];
      step_.kept_products = &step_.kernels->kept.products[real == DType::float64 ? 1 : 0];
      step_.coefficients = nest_.coefficient == 1 ? step_.ones : numbers(nest_.coefficient);
      step_.adjacent = spaced(entries, step_.element_bytes);
      step_.weights = reserve(8 * entries);
      step_.is_guarded = nest_.factors + (std::abs(nest_.coefficient) == 1 ? 0 : 1) > 2 ||
                         (scheme_.kind != Kind::rows && nest_.factors > 1);
      sort_factors();
    }
    if (is_inexact(real) && nest_.semiring != Semiring::max_plus &&
        nest_.semiring != Semiring::min_plus)
      choose_grouping();
  }

  void sort_factors() {
    std::vector<int>& scalars = step_.scalar_factors;
    for (int factor = 0; factor < nest_.factors; ++factor) {
      const bool has_rows = scheme_.lanes >= 0 && nest_.axes[scheme_.lanes].stride[factor] != 0;
      if (factor != step_.matrix) (has_rows ? step_.row_factors : scalars).push_back(factor);
    }
    const auto lead =
        std::ranges::find_if(scalars, [&](int x) { return is_adjacent(step_.inner, x); });
    step_.leads_with_weights = lead != scalars.end() && nest_.coefficient == 1 && nest_.factors > 1;
    if (step_.leads_with_weights) std::rotate(scalars.begin(), lead, lead + 1);
    while (scheme_.lanes < 0 && step_.row_factors.size() < max_row_factors &&
           std::ssize(scalars) > (step_.leads_with_weights ? 1 : 0)) {
      step_.row_factors.push_back(scalars.back());
      scalars.pop_back();
    }
    // Two factors and a sum have only one order.
    if (nest_.factors == 2 && scalars.empty() && std::abs(nest_.coefficient) == 1)
      step_.is_guarded = false;
  }

  /// Entries with one place are summed in registers if they follow each other, which is quicker,
  /// and keeps a long sum accurate.
  void choose_grouping() {
    using enum IndexedStep::Grouping;
    const bool repeats = scheme_.outer.entries >= outer_entries_worth_grouping;
    const bool has_own_places =
        !nest_.is_looked_up(nest_.result()) && step_.inner.entries > 1 &&
        std::ranges::is_sorted(std::span(step_.inner.tensors.back().offsets, step_.inner.entries));
    if (step_.inner.tensors.back().varies && step_.inner.entries > 2 && !has_own_places)
      step_.grouping = repeats && !scheme_.inner.positions.empty() ? by_result : if_crowded;
    const auto leads = [&](const auto& position) { return position.stride.back() != 0; };
    if (step_.grouping == by_result && std::ranges::none_of(step_.inner.positions, leads))
      step_.grouping = if_crowded;
    if (scheme_.kind == Kind::gemm) step_.grouping = by_matrix;
    if (step_.grouping == none) return;
    step_.groups = reserve(4 * grouping_words * step_.inner.entries);
    for (EntryLevel::Tensor& tensor : step_.inner.tensors)
      tensor.grouped = tensor.varies ? reserve_table(step_.inner.entries) : 0;
  }

  /// Each GEMM's own scratch comes first.
  void add_gemms(GemmPlanner plan_gemm) {
    const std::int64_t k = step_.lanes;
    const std::int64_t n = extent_of(scheme_.columns);
    const std::int64_t bytes = step_.element_bytes;
    const auto stride_of = [&](int axis) { return nest_.axes[axis].stride[nest_.matrix] / bytes; };
    Target target = target_;
    target.scratch_bytes /= 3;
    target.is_parallel = false;
    std::size_t scratch_bytes = 0;
    for (const std::int64_t rows : gemm_rows) {
      if (rows > most_gemm_rows(nest_, scheme_, target_)) break;
      Nest dense;
      dense.arithmetic = nest_.tensors.back().descriptor.stored;
      dense.descriptors.fill({dense.arithmetic, dense.arithmetic});
      dense.descriptors[side_b].bytes_since_use = nest_.reach_bytes(nest_.matrix);
      dense.axes.push_back({rows, {k, 0, n}, {}});
      dense.axes.push_back({n, {0, stride_of(scheme_.columns), 1}, {}});
      dense.axes.push_back({k, {1, stride_of(scheme_.lanes), 0}, {}});
      normalise(dense);
      step_.gemms.push_back({rows, plan_gemm(dense, target)});
      scratch_bytes = std::max(scratch_bytes, step_.gemms.back().step.scratch_bytes);
      if (static_cast<double>(rows) >= scheme_.inner.entries) break;
    }
    reserve(static_cast<std::int64_t>(scratch_bytes));
    const std::int64_t rows = step_.gemms.back().rows;
    step_.matrix = nest_.matrix;
    step_.packing = {{}, spaced(rows, k * bytes), spaced(rows, n * bytes)};
    buffer_bytes_ = rows * std::max(k, n) * bytes;
  }

  void add_clearing() {
    Walk& walk = step_.clearing.emplace();
    for (const int axis : nest_.by_stride(nest_.result()))
      walk.add({nest_.axes[axis].extent, {nest_.axes[axis].stride.back()}});
    step_.assigns_dots =
        scheme_.kind == Kind::dots && is_adjacent(step_.inner, nest_.result()) &&
        static_cast<double>(walk.elements) == scheme_.inner.entries * scheme_.outer.entries;
  }

  void add_streams() {
    if (step_.outer.entries < outer_entries_worth_grouping || scheme_.kind == Kind::gemm ||
        scheme_.is_strided || target_.scratch_bytes < 64 * max_streamed_lines)
      return;
    const Machine& machine = target_.machine;
    step_.streams_into_l1 = machine.policies.prefetch_level == Level::l1;
    for (int tensor = 0; tensor <= nest_.result(); ++tensor) {
      const MapTensor& own = nest_.tensors[tensor];
      if (own.is_counter || !step_.outer.tensors[tensor].varies ||
          std::max(nest_.reach_bytes(tensor), own.descriptor.bytes_since_use) <=
              machine.threshold(far_share * machine.bytes(Level::l2)))
        continue;
      const bool has_rows = step_.rows[tensor].lane_bytes != 0;
      step_.streams.push_back({tensor, own.element_bytes() * (has_rows ? step_.lanes : 1)});
    }
    if (!step_.streams.empty()) step_.line_list = reserve(8 * max_streamed_lines);
  }

  /// The CPU has many loads of short rows under way by itself, which covers the wait for L3.
  bool is_far(int tensor, std::int64_t row_bytes) const {
    double bytes = 0;
    for (const EntryLevel::Position& position : step_.inner.positions)
      bytes += static_cast<double>(std::abs(position.stride[tensor]) * position.clamp.last);
    const Level near = row_bytes < line_bytes ? Level::l3 : Level::l2;
    return bytes > target_.machine.threshold(far_share * target_.machine.bytes(near));
  }

  void add_rows() {
    for (int tensor = 0; tensor <= nest_.result(); ++tensor) {
      const std::int64_t stride = scheme_.lanes < 0 ? 0 : nest_.axes[scheme_.lanes].stride[tensor];
      const bool is_wide = stride != 0 && !scheme_.is_strided;
      step_.rows.push_back(
          {.are_far = is_far(tensor, is_wide ? stride * step_.lanes : 0), .lane_bytes = stride});
    }
    const std::int64_t last = scheme_.is_strided ? step_.rows.back().lane_bytes * (step_.lanes - 1)
                                                 : step_.row_bytes - step_.element_bytes;
    step_.row_reach = {std::min<std::int64_t>(last, 0),
                       std::max<std::int64_t>(last, 0) + step_.element_bytes - 1};
  }

  IndexedKernel row_kernel(const RowKernels& kernels) const {
    if (step_.products == nullptr && step_.adding) return step_.adding->kernel;
    if (step_.products == nullptr && !scheme_.is_strided) return kernels.copy_rows;
    const auto& [add_rows, add_strided_rows, copy_strided_rows, dots] =
        kernels.products[step_.element_bytes / 8];
    if (step_.products == nullptr) return copy_strided_rows;
    return (scheme_.kind == Kind::dots ? dots
            : scheme_.is_strided       ? add_strided_rows
                                       : add_rows)[step_.row_factors.size() - 1];
  }

  const IndexedNest& nest_;
  const IndexedScheme& scheme_;
  const Target& target_;
  const KernelSet& kernels_;
  IndexedStep step_;
  std::int64_t buffer_bytes_ = 0;
};

}  // namespace

std::size_t IndexedStep::memory_bytes() const {
  std::size_t bytes = sizeof(IndexedStep) + tables.bytes();
  for (const Gemm& gemm : gemms) bytes += gemm.step.memory_bytes();
  return bytes;
}

IndexedStep emit_indexed(const IndexedNest& nest, const IndexedScheme& scheme, bool is_first,
                         bool sums_pieces, const Target& target, GemmPlanner plan_gemm) {
  return IndexedEmitter(nest, scheme, target).emit(is_first, sums_pieces, plan_gemm);
}

}  // namespace einloom::detail
