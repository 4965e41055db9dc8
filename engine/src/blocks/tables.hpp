#pragma once

// Two containers that keep planning linear in the blocks, with no allocation for each.

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

namespace einloom::detail::blocks {

/// Numbers keys of a fixed width from 0, as they first come.
template <class Word>
class KeyTable {
 public:
  explicit KeyTable(std::size_t width = 0) : width_(width), slots_(16, -1) {}

  int size() const { return size_; }
  const Word* operator[](int number) const { return words_.data() + number * width_; }
  std::span<const Word> words() const { return words_; }

  /// -1 for a key that is not there.
  int find(const Word* key) const { return slots_[slot_of(key)]; }

  int add(const Word* key) {
    int& slot = slots_[slot_of(key)];
    if (slot >= 0) return slot;
    slot = size_++;
    words_.insert(words_.end(), key, key + width_);
    if (size_ > std::ssize(slots_) / 2) {
      slots_.assign(4 * slots_.size(), -1);
      for (int number = 0; number < size_; ++number) slots_[slot_of((*this)[number])] = number;
    }
    return size_ - 1;
  }

 private:
  std::size_t slot_of(const Word* key) const {
    std::uint64_t hash = 0;
    for (std::size_t at = 0; at < width_; ++at)
      hash = (hash + static_cast<std::uint64_t>(key[at])) * 0x9e3779b97f4a7c15U;
    const auto holds_key = [&](int number) {
      const Word* const held = (*this)[number];
      std::size_t at = 0;
      while (at < width_ && held[at] == key[at]) ++at;
      return at == width_;
    };
    const std::size_t mask = slots_.size() - 1;
    std::size_t slot = (hash ^ hash >> 29) * 0xbf58476d1ce4e5b9U >> 32 & mask;
    while (slots_[slot] >= 0 && !holds_key(slots_[slot])) slot = (slot + 1) & mask;
    return slot;
  }

  std::size_t width_;
  int size_ = 0;
  std::vector<Word> words_;
  std::vector<int> slots_;
};

/// Lists of numbers, stored one after another.
struct Groups {
  std::vector<int> starts{0};
  std::vector<int> items = {};

  int size() const { return static_cast<int>(starts.size()) - 1; }
  std::span<const int> operator[](int group) const {
    return {items.data() + starts[group], items.data() + starts[group + 1]};
  }

  /// Ends the list that `items` has been given since the last call.
  void close() { starts.push_back(static_cast<int>(items.size())); }
};

/// For each group, the places in `group_of` that name it, in ascending order. -1 names none.
inline Groups grouped(std::span<const int> group_of, int count) {
  Groups groups{std::vector<int>(count + 2)};
  for (const int group : group_of) groups.starts[group + 2] += group >= 0 ? 1 : 0;
  std::inclusive_scan(groups.starts.begin(), groups.starts.end(), groups.starts.begin());
  groups.items.resize(groups.starts.back());
  for (int place = 0; place < std::ssize(group_of); ++place) {
    if (group_of[place] >= 0) groups.items[groups.starts[group_of[place] + 1]++] = place;
  }
  groups.starts.pop_back();
  return groups;
}

}  // namespace einloom::detail::blocks
