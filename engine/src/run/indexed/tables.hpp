#pragma once

// Fills the tables of one level of entries from the index arrays, tile by tile.

#include <span>

#include "einloom/detail/small_vector.hpp"
#include "emit/indexed/step.hpp"

namespace einloom::detail {

/// Returns where the rows lie, side by side and converted: in one of the step's buffers.
std::byte* pack_rows(const IndexedStep& step, const RowPacking& packing, const Rows& rows,
                     std::int64_t entries, std::int64_t stored_bytes, std::int64_t elements,
                     std::byte* scratch);

class EntryTables {
 public:
  EntryTables(const IndexedStep& step, const EntryLevel& level, std::span<std::byte* const> tensors,
              std::byte* scratch);

  /// Goes to a tile, and leaves its tables as the strides alone make them.
  void seek(std::int64_t tile);

  /// With `only_result`, no other tensor's table is to be used.
  void fill(std::int64_t tile, bool only_result = false);

  /// Groups the entries if the step wants that of these, and says whether it did.
  bool group();

  std::int64_t entries() const { return entries_; }

  /// In bytes: of the tile in a tensor, and of each of its entries from there.
  std::int64_t start(int tensor) const { return starts_[tensor]; }
  const std::int64_t* offsets(int tensor) const { return offsets_[tensor]; }

  /// The least and the largest of the latter.
  Interval interval(int tensor) const;

 private:
  /// Puts together the entries that have one offset in a tensor, each group in its order.
  void group_by(int tensor);

  /// Whether many entries have one offset in it, and yet do not follow each other.
  bool is_crowded(int tensor) const;

  const void* indices_of(const EntryLevel::Position& position) const;
  std::int64_t* table_at(std::size_t offset) const;

  const IndexedStep& step_;
  const EntryLevel& level_;
  std::span<std::byte* const> tensors_;
  std::byte* scratch_;
  std::int64_t entries_ = 0;
  SmallVector<std::int64_t, 16> starts_;
  SmallVector<const std::int64_t*, 16> offsets_;
};

}  // namespace einloom::detail
