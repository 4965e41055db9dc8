#include "run/indexed/kept_tables.hpp"

#include <utility>

#include "run/indexed/tables.hpp"
#include "run/pieces.hpp"

namespace einloom::detail {
namespace {

// By design: the tables have at most so many entries for each element of the index arrays, or so
// few anyway.
constexpr double entries_per_index = 2;
constexpr double few_entries = 4096;

/// Stores tables one after another.
template <class T>
class TablePool {
 public:
  void reserve(std::size_t count) { all_.reserve(count + entries_ahead); }

  /// Returns where it starts.
  std::size_t add(std::span<const std::int64_t> table) {
    if (table.size() > all_.size() - last_ ||
        !std::ranges::equal(table, std::span(all_).subspan(last_, table.size()))) {
      last_ = all_.size();
      all_.insert(all_.end(), table.begin(), table.end());
    }
    return last_;
  }

  std::vector<T> finish(std::size_t& bytes) && {
    all_.resize(all_.size() + entries_ahead);
    if (all_.size() < all_.capacity() / 2) all_.shrink_to_fit();
    bytes += all_.capacity() * sizeof(T);
    return std::move(all_);
  }

 private:
  std::vector<T> all_;
  std::size_t last_ = 0;
};

class TableKeeper {
 public:
  TableKeeper(const PlannedSubtree& subtree, const PlacedStep& placed, bool is_edge)
      : subtree_(subtree),
        placed_(placed),
        step_(placed.indexed()->step),
        is_edge_(is_edge),
        offsets_(std::max<std::size_t>(step_.row_factors.size() + step_.scalar_factors.size(), 1)) {
    for (int loop = 0; loop < std::ssize(subtree.loops); ++loop) {
      const auto moves = [&](const EntryLevel::Position& position) {
        return placed.inputs[position.array].piece_strides[loop] != 0;
      };
      const bool varies = std::ranges::any_of(step_.inner.positions, moves) && count_of(loop) > 1;
      kept_.tiles_apart.push_back(varies ? pieces_ * step_.inner.tiles : 0);
      pieces_ *= varies ? count_of(loop) : 1;
    }
  }

  double entries() const {
    return static_cast<double>(pieces_) *
           static_cast<double>(step_.inner.tiles * step_.inner.entries);
  }

  /// Nothing if an offset needs more than 32 bits.
  std::optional<KeptTables> keep(const Addresses& address, std::byte* scratch,
                                 std::size_t& bytes) && {
    for (TablePool<std::int32_t>& offsets : offsets_)
      offsets.reserve(static_cast<std::size_t>(entries()));
    for (std::int64_t piece = 0; piece < pieces_; ++piece) {
      const SmallVector<std::byte*, 16> tensors =
          index_arrays_of(placed_, indices_at(piece), address);
      EntryTables tables(step_, step_.inner, tensors, scratch);
      for (std::int64_t tile = 0; tile < step_.inner.tiles; ++tile) {
        tables.fill(tile);
        if (!add_tile(tables)) return std::nullopt;
      }
    }
    for (TablePool<std::int32_t>& offsets : offsets_)
      kept_.offsets.push_back(std::move(offsets).finish(bytes));
    kept_.places = std::move(places_).finish(bytes);
    kept_.run_ends = std::move(run_ends_).finish(bytes);
    if (step_.adjacent != nullptr)
      kept_.adjacent.assign(step_.adjacent, step_.adjacent + step_.inner.entries + entries_ahead);
    bytes +=
        kept_.tiles.size() * (sizeof(KeptTables::Tile) + offsets_.size() * sizeof(std::size_t));
    return std::move(kept_);
  }

 private:
  /// Of the slices that this step runs on.
  std::int64_t count_of(int loop) const {
    const std::int64_t count = subtree_.loops[loop].count;
    return loop > 0 || subtree_.edge_steps.empty() ? count : is_edge_ ? 1 : count - 1;
  }

  PerAxis<std::int64_t> indices_at(std::int64_t piece) const {
    PerAxis<std::int64_t> indices;
    for (int loop = 0; loop < kept_.tiles_apart.size(); ++loop) {
      const std::int64_t apart = kept_.tiles_apart[loop] / step_.inner.tiles;
      indices.push_back(apart == 0 ? 0 : piece / apart % count_of(loop));
    }
    if (is_edge_) indices[0] = subtree_.loops[0].count - 1;
    return indices;
  }

  bool add_tile(EntryTables& tables) {
    const bool is_grouped = tables.group();
    const auto table_of = [&](int tensor) {
      return std::span(tables.offsets(tensor), tables.entries());
    };
    for (int factor = 0; factor < std::ssize(offsets_); ++factor) {
      const auto [least, most] = tables.interval(factor);
      if (!std::in_range<std::int32_t>(least) || !std::in_range<std::int32_t>(most)) return false;
      kept_.first_offsets.push_back(offsets_[factor].add(table_of(factor)));
    }
    const std::span<const std::int64_t> offsets = table_of(step_.result());
    std::int64_t runs = 0;
    for (std::size_t entry = 0; entry < offsets.size(); ++entry) {
      // A copy takes each entry by itself.
      runs += entry == 0 || offsets[entry] != offsets[entry - 1] || !step_.adding ? 1 : 0;
      tile_places_[runs - 1] = offsets[entry];
      tile_ends_[runs - 1] = static_cast<std::int64_t>(entry) + 1;
    }
    kept_.tiles.push_back({places_.add(std::span(tile_places_).first(runs)),
                           run_ends_.add(std::span(tile_ends_).first(runs)), runs,
                           tables.interval(step_.result()), is_grouped});
    return true;
  }

  const PlannedSubtree& subtree_;
  const PlacedStep& placed_;
  const IndexedStep& step_;
  bool is_edge_;
  std::int64_t pieces_ = 1;
  KeptTables kept_;
  std::vector<TablePool<std::int32_t>> offsets_;
  TablePool<std::int64_t> places_;
  TablePool<std::int32_t> run_ends_;
  std::vector<std::int64_t> tile_places_ = std::vector<std::int64_t>(step_.inner.entries);
  std::vector<std::int64_t> tile_ends_ = tile_places_;
};

/// The elements of the step's inner index arrays, if it can keep its tables.
std::optional<double> constant_indices(const PlacedStep& placed, const PlannedEinsum& plan,
                                       const KeptOperands& constants) {
  if (placed.indexed() == nullptr) return std::nullopt;
  const IndexedStep& step = placed.indexed()->step;
  if (step.kept_row_kernel == nullptr || step.inner.positions.empty()) return std::nullopt;
  double elements = 0;
  for (const EntryLevel::Position& position : step.inner.positions) {
    const Place& place = placed.inputs[position.array].place;
    if (place.kind != Place::Kind::operand || !constants[place.at] || position.counter >= 0)
      return std::nullopt;
    elements += static_cast<double>(plan.operands[place.at].size());
  }
  return elements;
}

}  // namespace

std::size_t keep_tables(PlannedSubtree& subtree, const PlannedEinsum& plan,
                        const KeptOperands& constants, const Addresses& address,
                        std::byte* scratch) {
  std::size_t bytes = 0;
  if (plan.has_memory_limit) return bytes;
  for (std::vector<PlacedStep>* steps : {&subtree.steps, &subtree.edge_steps}) {
    for (const PlacedStep& placed : *steps) {
      const std::optional<double> indices = constant_indices(placed, plan, constants);
      if (!indices) continue;
      TableKeeper keeper(subtree, placed, steps == &subtree.edge_steps);
      if (keeper.entries() <= std::max(entries_per_index * *indices, few_entries))
        placed.indexed()->kept = std::move(keeper).keep(address, scratch, bytes);
    }
  }
  return bytes;
}

}  // namespace einloom::detail
