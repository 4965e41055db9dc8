#pragma once

// The plan cache: values under keys of bytes, within a budget of bytes.

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "einloom/layout.hpp"
#include "einloom/small_vector.hpp"

namespace einloom::detail {

/// As docs/api.md states.
inline constexpr std::size_t max_cached_bytes = std::size_t{32} << 20;

/// The first byte of a key, which says what type its value has.
enum class Cached : char { einsum, program, binding_call, binding_view, binding_order };

/// Each list follows its length, so no two calls that differ have the same key.
class CacheKey {
 public:
  explicit CacheKey(Cached kind) { add(kind); }

  template <class T>
    requires std::is_scalar_v<T>
  void add(T value) {
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
  }

  void add(std::string_view text) {
    add(text.size());
    bytes_.append(text.data(), static_cast<int>(text.size()));
  }

  void add(const Layout& layout) {
    add(layout.dtype());
    add(layout.conjugated());
    add(static_cast<std::uint8_t>(layout.rank()));
    for (std::size_t axis = 0; axis < layout.rank(); ++axis) {
      add(layout.shape()[axis]);
      add(layout.strides()[axis]);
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
    for (const auto& value : values) add(value);
  }

  /// For the fields of a structured binding, which no longer compiles when a field is added.
  template <class... Fields>
  void add_all(const Fields&... fields) {
    (add(fields), ...);
  }

  std::string_view bytes() const { return {bytes_.begin(), bytes_.end()}; }

 private:
  SmallVector<char, 1024> bytes_;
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
