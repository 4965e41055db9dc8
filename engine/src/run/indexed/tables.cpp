#include "run/indexed/tables.hpp"

#include <bit>
#include <numeric>

#include "plan/place.hpp"

namespace einloom::detail {
namespace {

// By design: a place is crowded if it has so many of so many entries that are picked from a tile.
constexpr std::size_t picked_entries = 64;
constexpr int crowd = 5;
constexpr int crowd_hash_bits = 8;
constexpr std::size_t glanced_step = 7;  // Sorted places show in a few of those.

std::size_t hash_of(std::int64_t offset, int bits) {
  return static_cast<std::uint64_t>(offset) * 0x9e3779b97f4a7c15U >> (64 - bits);
}

}  // namespace

std::byte* pack_rows(const IndexedStep& step, const RowPacking& packing, const Rows& rows,
                     std::int64_t entries, std::int64_t stored_bytes, std::int64_t elements,
                     std::byte* scratch) {
  std::byte* packed = scratch + step.buffers[0];
  std::byte* spare = scratch + step.buffers[1];
  step.kernels->copy_rows({entries, stored_bytes, {packed, packing.stored}, {rows}});
  for (const ConvertKernel convert : packing.conversions) {
    convert(packed, spare, elements);
    std::swap(packed, spare);
  }
  return packed;
}

EntryTables::EntryTables(const IndexedStep& step, const EntryLevel& level,
                         std::span<std::byte* const> tensors, std::byte* scratch)
    : step_(step),
      level_(level),
      tensors_(tensors),
      scratch_(scratch),
      starts_(static_cast<int>(tensors.size()), 0),
      offsets_(static_cast<int>(tensors.size()), nullptr) {}

/// The offsets past the tile's entries are only ever prefetched.
std::int64_t* EntryTables::table_at(std::size_t offset) const {
  auto* const table = reinterpret_cast<std::int64_t*>(scratch_ + offset);
  std::fill_n(table + entries_, entries_ahead, 0);
  return table;
}

const void* EntryTables::indices_of(const EntryLevel::Position& position) const {
  std::byte* const array = tensors_[position.array] + starts_[position.array];
  if (!position.packing) return array;
  std::byte* const packed = pack_rows(step_, *position.packing, {array, offsets_[position.array]},
                                      entries_, position.element_bytes, entries_, scratch_);
  if (position.counter < 0) return packed;
  auto* const sums = reinterpret_cast<std::uint64_t*>(packed);
  const auto first = reinterpret_cast<std::uintptr_t>(tensors_[position.counter]);
  for (std::int64_t entry = 0; entry < entries_; ++entry)
    sums[entry] += first + starts_[position.counter] + offsets_[position.counter][entry];
  return sums;
}

void EntryTables::seek(std::int64_t tile) {
  entries_ = level_.entries;
  for (int tensor = 0; tensor < starts_.size(); ++tensor) {
    starts_[tensor] = 0;
    offsets_[tensor] = level_.tensors[tensor].offsets;
  }
  for (const auto& [count, stride] : level_.loops) {
    const std::int64_t index = tile % count;
    tile /= count;
    if (&count == &level_.loops[0].count && index + 1 == count) entries_ = level_.edge;
    for (int tensor = 0; tensor < starts_.size(); ++tensor)
      starts_[tensor] += index * stride[tensor];
  }
}

void EntryTables::fill(std::int64_t tile, bool only_result) {
  seek(tile);
  for (const EntryLevel::Position& position : level_.positions) {
    if (only_result && !position.leads_to_result) continue;
    const void* const indices = indices_of(position);
    for (int tensor = 0; tensor < starts_.size(); ++tensor) {
      if (position.stride[tensor] == 0) continue;
      std::int64_t* const table = table_at(level_.tensors[tensor].filled);
      step_.kernels->add_offsets[position.is_wide ? 1 : 0](
          indices, entries_, position.clamp, position.stride[tensor], offsets_[tensor], table);
      offsets_[tensor] = table;
    }
  }
}

Interval EntryTables::interval(int tensor) const {
  Interval all{INT64_MAX, INT64_MIN};
  step_.kernels->widen[1](offsets_[tensor], entries_, all);
  return all;
}

bool EntryTables::is_crowded(int tensor) const {
  const auto spacing = static_cast<std::size_t>(entries_) / picked_entries;
  if (spacing == 0) return false;
  const auto picked = [&, keys = offsets_[tensor]](std::size_t pick) {
    // Not at even steps, which would miss what takes turns.
    return keys[(pick * picked_entries + pick * 157 % picked_entries) * spacing / picked_entries];
  };
  const auto all_rise = [&](std::size_t step, const auto& rises) {
    std::size_t pick = step;
    while (pick < picked_entries && rises(picked(pick - step), picked(pick))) pick += step;
    return pick >= picked_entries;
  };
  if (all_rise(glanced_step, std::less()) || all_rise(1, std::less_equal())) return false;
  std::array<std::uint8_t, 1 << crowd_hash_bits> counts{};
  for (std::size_t pick = 0; pick < picked_entries; ++pick) {
    if (++counts[hash_of(picked(pick), crowd_hash_bits)] == crowd) return true;
  }
  return false;
}

bool EntryTables::group() {
  using enum IndexedStep::Grouping;
  if (step_.grouping == none || (step_.grouping == if_crowded && !is_crowded(step_.result())))
    return false;
  group_by(step_.grouping == by_matrix ? step_.matrix : step_.result());
  return true;
}

void EntryTables::group_by(int tensor) {
  const std::int64_t* const keys = offsets_[tensor];
  const auto count = static_cast<std::int32_t>(entries_);
  const int bits = static_cast<int>(std::bit_width(static_cast<std::uint32_t>(2 * count - 1)));

  // A group is known by its first entry.
  auto* const leaders = reinterpret_cast<std::int32_t*>(scratch_ + step_.groups);
  std::int32_t* const starts = leaders + count;
  std::int32_t* const order = starts + count;
  std::int32_t* const slots = order + count;
  std::fill_n(starts, count, 0);
  std::fill_n(slots, 1 << bits, -1);
  for (std::int32_t entry = 0; entry < count; ++entry) {
    std::size_t slot = hash_of(keys[entry], bits);
    while (slots[slot] >= 0 && keys[slots[slot]] != keys[entry]) slot = (slot + 1) % (1U << bits);
    if (slots[slot] < 0) slots[slot] = entry;
    ++starts[leaders[entry] = slots[slot]];
  }
  std::exclusive_scan(starts, starts + count, starts, 0);
  for (std::int32_t entry = 0; entry < count; ++entry) order[starts[leaders[entry]]++] = entry;

  for (int other = 0; other < offsets_.size(); ++other) {
    if (!level_.tensors[other].varies) continue;
    std::int64_t* const table = table_at(level_.tensors[other].grouped);
    for (std::int32_t entry = 0; entry < count; ++entry)
      table[entry] = offsets_[other][order[entry]];
    offsets_[other] = table;
  }
}

}  // namespace einloom::detail
