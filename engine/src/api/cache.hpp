#pragma once

// The plan cache: values under keys of bytes, within a budget of bytes.

#include <cstring>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "einloom/detail/small_vector.hpp"
#include "einloom/layout.hpp"

namespace einloom::detail {

/// As docs/runtime.md states.
inline constexpr std::size_t max_cached_bytes = std::size_t{32} << 20;

/// The first byte of a key, which says what type its value has.
enum class Cached : char { einsum, program, blocks, binding_call, binding_view, binding_order };

/// Each list follows its length, so no two calls that differ have the same key.
class CacheKey {
 public:
  explicit CacheKey(Cached kind) { add(kind); }

  template <class T>
    requires std::is_scalar_v<T>
  void add(T value) {
    std::uint64_t word = 0;
    std::memcpy(&word, &value, sizeof value);
    words_.push_back(word);
  }

  void add(std::string_view text) {
    add(text.size());
    for (; text.size() >= 8; text.remove_prefix(8)) {
      std::uint64_t word = 0;
      std::memcpy(&word, text.data(), sizeof word);
      add(word);
    }
    std::uint64_t rest = 0;
    for (const char byte : text) rest = rest << 8 | static_cast<unsigned char>(byte);
    add(rest);
  }

  void add(const Layout& layout) {
    const std::size_t rank = layout.rank();
    std::uint64_t* const words = words_.extended(static_cast<int>(1 + 2 * rank));
    words[0] =
        rank << 16 | static_cast<unsigned>(layout.dtype()) << 8 | unsigned{layout.conjugated()};
    for (std::size_t axis = 0; axis < rank; ++axis) {
      words[1 + 2 * axis] = static_cast<std::uint64_t>(layout.shape()[axis]);
      words[2 + 2 * axis] = static_cast<std::uint64_t>(layout.strides()[axis]);
    }
  }

  template <class T>
  void add(const std::optional<T>& value) {
    add(value.has_value());
    if (value) add(*value);
  }

  template <class T>
  void add(const std::vector<T>& values) {
    add(values.size());
    for (const T& value : values) add(value);
  }

  /// For the fields of a structured binding, which no longer compiles when a field is added.
  template <class... Fields>
  void add_all(const Fields&... fields) {
    (add(fields), ...);
  }

  std::string_view bytes() const {
    return {reinterpret_cast<const char*>(words_.begin()), sizeof words_[0] * words_.size()};
  }

  /// Only good enough to spread a few keys over a few slots.
  std::size_t quick_hash() const {
    std::uint64_t hash = 0;
    for (const std::uint64_t word : words_) hash = 5 * hash + word;
    return (hash ^ hash >> 29) * 0x9e3779b97f4a7c15U >> 48;
  }

 private:
  SmallVector<std::uint64_t, 128> words_;
};

/// Any thread may use one, also in the child of a `fork`.
class PlanCache {
 public:
  /// Null unless the key has a value, which must be a `Value`.
  template <class Value>
  std::shared_ptr<const Value> find(const CacheKey& key) {
    return std::static_pointer_cast<const Value>(find(key.bytes()));
  }

  /// Drops others until all fit in `budget`. A value that does not fit alone is not kept.
  void insert(const CacheKey& key, std::shared_ptr<const void> value, std::size_t bytes,
              std::size_t budget = max_cached_bytes);

  void clear();

 private:
  struct Entry {
    std::string key;
    std::shared_ptr<const void> value;
    std::size_t bytes;
    std::uint64_t last_use;
  };

  std::shared_ptr<const void> find(std::string_view key);
  std::unique_ptr<Entry> take_victim();

  std::vector<std::unique_ptr<Entry>> entries_;
  std::unordered_map<std::string_view, Entry*> index_;
  std::size_t bytes_ = 0;
  std::uint64_t uses_ = 0;
  std::uint64_t lot_ = 0;
};

/// The process's. A program has one of its own, since its plans hold its constants.
PlanCache& plan_cache();

}  // namespace einloom::detail
