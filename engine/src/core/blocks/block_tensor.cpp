// The members of a block tensor that copy no elements.

#include <cstring>
#include <ranges>

#include "core/blocks/structure.hpp"
#include "core/dtypes.hpp"
#include "core/geometry.hpp"
#include "core/text.hpp"

namespace einloom {
namespace {

using detail::BlockData;
using detail::fail;
using detail::to_text;

std::shared_ptr<const BlockData> borrowed(detail::BlockStructure structure,
                                          std::vector<void*> addresses) {
  return std::make_shared<const BlockData>(BlockData{
      std::make_shared<const detail::BlockStructure>(std::move(structure)), std::move(addresses)});
}

void check_number(const BlockTensor& tensor, std::size_t number) {
  if (number < tensor.block_count()) return;
  fail(ErrorKind::index, "the tensor has ",
       detail::counted(tensor.block_count(), "block", "blocks"), ", and none with the number ",
       number);
}

void check_owner(const BlockData& data) {
  if (data.is_owner) return;
  fail(ErrorKind::output, "this tensor borrows its blocks; write to them, or take its copy()");
}

}  // namespace

BlockTensor::BlockTensor(Sections sections, const std::map<BlockKey, View>& blocks,
                         std::optional<DType> dtype) {
  if (!dtype && blocks.empty()) fail(ErrorKind::dtype, "a tensor with no blocks needs a dtype");
  auto structure =
      detail::empty_structure(dtype ? *dtype : blocks.begin()->second.dtype(), std::move(sections));
  conjugated_ = !blocks.empty() && blocks.begin()->second.layout().conjugated();
  std::vector<void*> addresses;
  for (const auto& [key, view] : blocks) {
    detail::check_key(structure.sections, key);
    if (const Dims wanted = structure.shape_of(key); view.shape() != wanted) {
      fail(ErrorKind::shape, "block ", to_text(key), " has shape ", to_text(view.shape()),
           ", but its sections have the sizes ", to_text(wanted));
    }
    if (view.dtype() != structure.dtype) {
      fail(ErrorKind::dtype, "block ", to_text(key), " is ", name_of(view.dtype()),
           ", but the tensor is ", name_of(structure.dtype));
    }
    if (view.layout().conjugated() != conjugated_)
      fail(ErrorKind::argument, "all blocks must be conjugated, or none; block ", to_text(key),
           " differs from the first");
    structure.add(key, view.strides());
    addresses.push_back(const_cast<void*>(view.data()));
  }
  data_ = borrowed(std::move(structure), std::move(addresses));
}

BlockTensor::BlockTensor(const View& dense) : conjugated_(dense.layout().conjugated()) {
  Sections sections;
  for (const std::int64_t size : dense.shape()) sections.push_back({size});
  auto structure = detail::empty_structure(dense.dtype(), std::move(sections));
  structure.is_dense = true;
  structure.add(BlockKey(dense.rank()), dense.strides());
  data_ = borrowed(std::move(structure), {const_cast<void*>(dense.data())});
}

BlockTensor BlockTensor::zeros(DType dtype, Sections sections, std::vector<BlockKey> keys) {
  std::ranges::sort(keys);
  if (const auto twice = std::ranges::adjacent_find(keys); twice != keys.end())
    fail(ErrorKind::argument, "block ", to_text(*twice), " is listed twice");
  std::vector<int> all;
  for (const BlockKey& key : keys) {
    detail::check_key(sections, key);
    all.insert(all.end(), key.begin(), key.end());
  }
  BlockTensor made =
      detail::new_blocks(detail::packed_structure(dtype, std::move(sections), all, keys.size()));
  if (const MutableView flat = made.flat(); flat.size() > 0)
    std::memset(flat.data(), 0, flat.size() * size_of(dtype));
  return made;
}

BlockTensor BlockTensor::from_dense(const View& dense, Sections sections,
                                    const std::vector<BlockKey>& keys) {
  if (const Dims shape = detail::empty_structure(dense.dtype(), sections).shape();
      shape != dense.shape()) {
    fail(ErrorKind::shape, "the sections add up to ", to_text(shape), ", but the tensor has shape ",
         to_text(dense.shape()));
  }
  const Sections starts = detail::starts_of(sections);
  std::map<BlockKey, View> blocks;
  for (const BlockKey& key : keys) {
    detail::check_key(sections, key);
    const auto [layout, offset] = detail::part_of(dense.layout(), starts, key);
    if (!blocks.try_emplace(key, static_cast<const std::byte*>(dense.data()) + offset, layout)
             .second)
      fail(ErrorKind::argument, "block ", to_text(key), " is listed twice");
  }
  return {std::move(sections), blocks, dense.dtype()};
}

const Sections& BlockTensor::sections() const { return data_->structure->sections; }

Dims BlockTensor::shape() const { return data_->structure->shape(); }

DType BlockTensor::dtype() const { return data_->structure->dtype; }

std::size_t BlockTensor::block_count() const { return data_->structure->count; }

BlockKey BlockTensor::key(std::size_t number) const {
  check_number(*this, number);
  const auto found = data_->structure->key(number);
  return {found.begin(), found.end()};
}

View BlockTensor::block(std::size_t number) const {
  check_number(*this, number);
  const Layout layout = data_->structure->layout(number);
  return {data_->addresses[number], conjugated_ ? layout.conj() : layout};
}

std::optional<std::size_t> BlockTensor::find(const BlockKey& key) const {
  detail::check_key(sections(), key);
  const detail::BlockStructure& structure = *data_->structure;
  const auto numbers = std::views::iota(0, static_cast<int>(structure.count));
  const auto found = std::ranges::partition_point(numbers, [&](int number) {
    return std::ranges::lexicographical_compare(structure.key(number), key);
  });
  if (found == numbers.end() || !std::ranges::equal(structure.key(*found), key)) return {};
  return *found;
}

MutableView BlockTensor::mutable_block(std::size_t number) {
  check_owner(*data_);
  const Layout layout = block(number).layout();
  return {data_->addresses[number], layout};
}

MutableView BlockTensor::flat() {
  check_owner(*data_);
  const MutableView all(data_->memory.get(), dtype(), {data_->structure->starts.back()});
  return conjugated_ ? all.conj() : all;
}

BlockTensor BlockTensor::with_flat(const View& vector) const {
  BlockData data{data_->structure};
  if (data.structure->starts.empty() || vector.dtype() != dtype()) {
    data.structure =
        detail::packed_structure(vector.dtype(), sections(), data.structure->keys, block_count());
  }
  const std::vector<std::int64_t>& starts = data.structure->starts;
  if (vector.shape() != Dims{starts.back()} || !detail::is_row_major(vector.layout())) {
    fail(ErrorKind::shape, "the blocks need a contiguous vector of ", starts.back(),
         " elements, not ", to_text(vector.layout()));
  }
  auto* const first = static_cast<std::byte*>(const_cast<void*>(vector.data()));
  const std::size_t bytes = size_of(vector.dtype());
  data.addresses.resize(block_count());
  for (std::size_t number = 0; number < block_count(); ++number)
    data.addresses[number] = first + starts[number] * bytes;
  return {std::make_shared<const BlockData>(std::move(data)), vector.layout().conjugated()};
}

BlockTensor BlockTensor::conj() const {
  return {data_, !conjugated_ && detail::is_complex(dtype())};
}

}  // namespace einloom
