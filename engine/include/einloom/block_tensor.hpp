#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "einloom/tensor.hpp"

namespace einloom {
namespace detail {
struct BlockData;
}

/// For each axis, the sizes of the sections that it is cut into.
using Sections = std::vector<std::vector<std::int64_t>>;

/// A block's section on each axis.
using BlockKey = std::vector<int>;

/// One integer for each factor of a symmetry group.
using Charge = std::vector<std::int64_t>;

struct ChargedAxis {
  std::vector<Charge> charges;  ///< One for each section.
  int direction = 1;            ///< 1 or -1.
};

/// The blocks whose charges, each times its direction, add up to `total`, in the order of their
/// keys. A modulus of n stands for Z_n, and 0 for U(1). Both lists are zeros by default.
std::vector<BlockKey> allowed_blocks(const std::vector<ChargedAxis>& axes,
                                     const Charge& moduli = {}, const Charge& total = {});

/// A tensor of which only some blocks are stored. The others are zeros that are never multiplied.
/// Copies of it share the elements. Its blocks are numbered in the order of their keys.
class BlockTensor {
 public:
  /// Borrows the blocks, which may have any strides. `dtype` is needed only if there is none.
  BlockTensor(Sections sections, const std::map<BlockKey, View>& blocks,
              std::optional<DType> dtype = {});

  /// Borrows a dense tensor, which each einsum cuts to fit its other operands.
  explicit BlockTensor(const View& dense);

  /// For the library's own use.
  BlockTensor(std::shared_ptr<const detail::BlockData> data, bool conjugated)
      : data_(std::move(data)), conjugated_(conjugated) {}
  friend const detail::BlockData& data_of(const BlockTensor& tensor) { return *tensor.data_; }

  // A move would leave a tensor with no sections, so it copies.
  BlockTensor(const BlockTensor&) = default;
  BlockTensor& operator=(const BlockTensor&) = default;

  /// Owns its blocks.
  static BlockTensor zeros(DType dtype, Sections sections, std::vector<BlockKey> keys);

  /// Borrows these blocks of a dense tensor, and ignores the rest of it.
  static BlockTensor from_dense(const View& dense, Sections sections,
                                const std::vector<BlockKey>& keys);

  const Sections& sections() const;
  Dims shape() const;
  DType dtype() const;
  bool conjugated() const { return conjugated_; }

  std::size_t block_count() const;
  BlockKey key(std::size_t number) const;
  View block(std::size_t number) const;

  /// The number of the block with this key, if it is stored.
  std::optional<std::size_t> find(const BlockKey& key) const;

  /// Only of a tensor that owns its blocks. They are row-major, one after another in `flat()`.
  MutableView mutable_block(std::size_t number);
  MutableView flat();

  /// A tensor with these same blocks, which borrows a vector that is laid out as `flat()` is.
  BlockTensor with_flat(const View& vector) const;

  /// The complex conjugate, with no copy.
  BlockTensor conj() const;

  /// One that owns its blocks.
  BlockTensor copy() const;

  Tensor to_dense() const;

  /// The value of a tensor with one element.
  template <detail::Element T>
  T item() const {
    detail::require_one_element(Layout(dtype(), shape()));
    return to_dense().item<T>();
  }

 private:
  std::shared_ptr<const detail::BlockData> data_;
  bool conjugated_ = false;
};

}  // namespace einloom
