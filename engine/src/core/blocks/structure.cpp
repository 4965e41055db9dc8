#include "core/blocks/structure.hpp"

#include <numeric>

#include "core/geometry.hpp"
#include "core/text.hpp"

namespace einloom::detail {
namespace {

constexpr std::int64_t max_elements = std::int64_t{1} << 58;  // So that bytes fit 63 bits.

void mix(std::uint64_t& hash, std::int64_t word) {
  hash = (hash ^ hash >> 31 ^ static_cast<std::uint64_t>(word)) * 0x9e3779b97f4a7c15U;
}

}  // namespace

Dims BlockStructure::shape_of(std::span<const int> block_key) const {
  Dims sizes;
  for (std::size_t axis = 0; axis < rank(); ++axis)
    sizes.push_back(sections[axis][block_key[axis]]);
  return sizes;
}

Dims BlockStructure::shape() const {
  Dims sizes;
  for (const auto& axis : sections) sizes.push_back(std::reduce(axis.begin(), axis.end()));
  return sizes;
}

Layout BlockStructure::layout(std::size_t block) const {
  if (!starts.empty()) return {dtype, shape_of(key(block))};
  return {dtype, shape_of(key(block)), std::span(strides).subspan(block * rank(), rank())};
}

void BlockStructure::add(std::span<const int> block_key, const Dims& block_strides) {
  if (++count > max_blocks) fail(ErrorKind::limit, "a tensor has over ", max_blocks, " blocks");
  bool is_empty = false;
  for (std::size_t axis = 0; axis < rank(); ++axis)
    is_empty |= sections[axis][block_key[axis]] == 0;
  for (std::size_t axis = 0; axis < rank(); ++axis) {
    const bool matters = !is_empty && sections[axis][block_key[axis]] > 1;
    mix(hash, keys.emplace_back(block_key[axis]));
    mix(hash, strides.emplace_back(matters ? block_strides[axis] : 0));
  }
}

bool BlockStructure::is_like(const BlockStructure& other) const {
  return this == &other ||
         (dtype == other.dtype && is_dense == other.is_dense && count == other.count &&
          sections == other.sections && keys == other.keys && strides == other.strides);
}

std::size_t BlockStructure::memory_bytes() const {
  std::size_t words = keys.size() / 2 + strides.size() + starts.size();
  for (const auto& axis : sections) words += axis.size();
  return sizeof *this + 8 * words;
}

BlockStructure empty_structure(DType dtype, Sections sections) {
  if (sections.size() > max_rank)
    fail(ErrorKind::limit, "a tensor has rank ", sections.size(), ", past the limit of ", max_rank);
  BlockStructure made{dtype, std::move(sections)};
  mix(made.hash, static_cast<std::int64_t>(16 * size_of(dtype)) + static_cast<int>(dtype));
  for (std::size_t axis = 0; axis < made.rank(); ++axis) {
    std::int64_t total = 0;
    mix(made.hash, std::ssize(made.sections[axis]));
    for (const std::int64_t size : made.sections[axis]) {
      if (size < 0) fail(ErrorKind::shape, "axis ", axis, " has a section of size ", size);
      if (size > max_elements - total) fail(ErrorKind::limit, "axis ", axis, " is too long");
      total += size;
      mix(made.hash, size);
    }
  }
  return made;
}

void check_key(const Sections& sections, const BlockKey& key) {
  if (key.size() != sections.size()) {
    fail(ErrorKind::shape, "block ", to_text(key),
         " needs a section for each axis, and the tensor has ",
         counted(sections.size(), "axis", "axes"));
  }
  for (std::size_t axis = 0; axis < key.size(); ++axis) {
    if (key[axis] >= 0 && key[axis] < std::ssize(sections[axis])) continue;
    fail(ErrorKind::shape, "block ", to_text(key), " is out of range: axis ", axis, " has ",
         counted(sections[axis].size(), "section", "sections"));
  }
}

SharedStructure packed_structure(DType dtype, Sections sections, std::span<const int> keys,
                                 std::size_t count) {
  BlockStructure made = empty_structure(dtype, std::move(sections));
  made.keys.reserve(keys.size());
  made.strides.reserve(keys.size());
  made.starts.push_back(0);
  for (std::size_t block = 0; block < count; ++block) {
    const auto key = keys.subspan(block * made.rank(), made.rank());
    const Layout layout(dtype, made.shape_of(key));
    if (layout.size() > max_elements - made.starts.back())
      fail(ErrorKind::limit, "the blocks have too many elements");
    made.add(key, layout.strides());
    made.starts.push_back(made.starts.back() + layout.size());
  }
  return std::make_shared<const BlockStructure>(std::move(made));
}

BlockTensor new_blocks(SharedStructure structure) {
  const std::size_t bytes = size_of(structure->dtype);
  BlockData data{std::move(structure), {}, true};
  const std::vector<std::int64_t>& starts = data.structure->starts;
  data.memory = allocate(starts.back() * bytes);
  data.addresses.resize(data.structure->count);
  for (std::size_t block = 0; block < data.addresses.size(); ++block)
    data.addresses[block] = static_cast<std::byte*>(data.memory.get()) + starts[block] * bytes;
  return {std::make_shared<const BlockData>(std::move(data)), false};
}

bool next_key(const Sections& sections, BlockKey& key) {
  for (std::size_t axis = key.size(); axis-- > 0; key[axis] = 0) {
    if (++key[axis] < std::ssize(sections[axis])) return true;
  }
  return false;
}

std::size_t checked_key_count(const Sections& sections) {
  double count = 1;
  for (const auto& axis : sections) count *= static_cast<double>(axis.size());
  if (count <= max_blocks) return static_cast<std::size_t>(count);
  fail(ErrorKind::limit, "a dense operand would be cut into over ", max_blocks, " blocks");
}

Subview part_of(const Layout& dense, const Sections& starts, std::span<const int> key) {
  Dims shape;
  std::int64_t offset = 0;
  for (std::size_t axis = 0; axis < key.size(); ++axis) {
    shape.push_back(starts[axis][key[axis] + 1] - starts[axis][key[axis]]);
    offset += dense.size() > 0 ? starts[axis][key[axis]] * dense.strides()[axis] : 0;
  }
  const Layout layout(dense.dtype(), shape, dense.strides(), dense.conjugated());
  return {layout,
          layout.size() > 0 ? offset * static_cast<std::int64_t>(size_of(dense.dtype())) : 0};
}

Sections starts_of(const Sections& sections) {
  Sections starts;
  for (const auto& sizes : sections) {
    auto& own = starts.emplace_back(sizes.size() + 1);
    std::inclusive_scan(sizes.begin(), sizes.end(), own.begin() + 1);
  }
  return starts;
}

}  // namespace einloom::detail
