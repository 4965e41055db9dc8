#pragma once

// What a block tensor is made of.

#include <span>

#include "core/memory.hpp"
#include "einloom/block_tensor.hpp"

namespace einloom::detail {

/// As docs/notation.md states.
inline constexpr std::size_t max_blocks = std::size_t{1} << 26;

/// All that a plan knows of a block tensor, but for its conjugation.
struct BlockStructure {
  DType dtype;
  Sections sections;

  /// A dense tensor has one block, and is cut to fit.
  bool is_dense = false;

  std::size_t count = 0;
  std::vector<int> keys = {};              ///< One after another, in ascending order.
  std::vector<std::int64_t> strides = {};  ///< Likewise. 0 where a stride addresses nothing.
  std::uint64_t hash = 0;

  /// If the blocks lie one after another: where each begins, in elements, and then the end.
  std::vector<std::int64_t> starts = {};

  std::size_t rank() const { return sections.size(); }
  std::span<const int> key(std::size_t block) const {
    return std::span(keys).subspan(block * rank(), rank());
  }
  Dims shape_of(std::span<const int> block_key) const;
  Dims shape() const;
  Layout layout(std::size_t block) const;

  /// Keys must be added in ascending order.
  void add(std::span<const int> block_key, const Dims& block_strides);

  /// Whether one plan serves both.
  bool is_like(const BlockStructure& other) const;

  std::size_t memory_bytes() const;
};

using SharedStructure = std::shared_ptr<const BlockStructure>;

struct BlockData {
  SharedStructure structure;
  std::vector<void*> addresses = {};  ///< Of each block's first element.
  bool is_owner = false;
  Memory memory = {};
};

/// With no blocks yet. Throws for bad sections.
BlockStructure empty_structure(DType dtype, Sections sections);

/// Throws unless the tensor has a place for such a block.
void check_key(const Sections& sections, const BlockKey& key);

/// For row-major blocks, one after another. `keys` has `count` sound ones, in ascending order.
SharedStructure packed_structure(DType dtype, Sections sections, std::span<const int> keys,
                                 std::size_t count);

/// A new tensor with uninitialised elements, for a packed structure.
BlockTensor new_blocks(SharedStructure structure);

/// Steps through all keys in ascending order. False after the last.
bool next_key(const Sections& sections, BlockKey& key);

/// Of all possible blocks. Throws if they are too many.
std::size_t checked_key_count(const Sections& sections);

/// The part of a dense tensor that a block stands for.
Subview part_of(const Layout& dense, const Sections& starts, std::span<const int> key);

/// For each axis, where each section begins, and then the end.
Sections starts_of(const Sections& sections);

}  // namespace einloom::detail
