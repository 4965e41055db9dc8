#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <memory>
#include <type_traits>

namespace einloom::detail {

/// A vector of plain values whose first `Local` lie in the object itself. It touches only the
/// entries in use.
template <class T, int Local>
class SmallVector {
  static_assert(std::is_trivially_destructible_v<T>);

 public:
  SmallVector() noexcept : items_(reinterpret_cast<T*>(local_)) {}

  /// Of entries that are default-initialised.
  explicit SmallVector(int count) : SmallVector() {
    std::uninitialized_default_construct_n(extended(count), count);
  }
  SmallVector(int count, const T& value) : SmallVector() {
    std::uninitialized_fill_n(extended(count), count, value);
  }
  SmallVector(const SmallVector& other) : SmallVector() { append(other.begin(), other.size_); }
  SmallVector(SmallVector&& other) noexcept : SmallVector() { *this = std::move(other); }
  ~SmallVector() { release(); }

  SmallVector& operator=(const SmallVector& other) {
    if (this == &other) return *this;
    size_ = 0;
    append(other.begin(), other.size_);
    return *this;
  }

  SmallVector& operator=(SmallVector&& other) noexcept {
    // Copying what fits in the object allocates nothing.
    if (this == &other || other.capacity_ == Local) return *this = other;
    release();
    items_ = other.items_;
    size_ = other.size_;
    capacity_ = other.capacity_;
    other.items_ = reinterpret_cast<T*>(other.local_);
    other.size_ = 0;
    other.capacity_ = Local;
    return *this;
  }

  void push_back(T value) { std::construct_at(extended(1), value); }
  void append(const T* values, int count) {
    T* const to = extended(count);
    // A call of memcpy would take longer than copying a usual shape.
    if constexpr (std::is_arithmetic_v<T>) {
      if (count <= 4) {
        if (count > 0) to[0] = values[0];
        if (count > 1) to[1] = values[1];
        if (count > 2) to[2] = values[2];
        if (count > 3) to[3] = values[3];
        return;
      }
    }
    std::uninitialized_copy_n(values, count, to);
  }
  /// Returns where the new entries go, which are unset.
  T* extended(int count) {
    if (size_ + count > capacity_) [[unlikely]]
      grow(2 * (size_ + count));
    size_ += count;
    return end() - count;
  }

  void truncate(int count) { size_ = count; }

  int size() const noexcept { return size_; }
  bool empty() const noexcept { return size_ == 0; }
  T* begin() noexcept { return items_; }
  T* end() noexcept { return items_ + size_; }
  const T* begin() const noexcept { return items_; }
  const T* end() const noexcept { return items_ + size_; }
  T& operator[](int index) noexcept { return items_[index]; }
  const T& operator[](int index) const noexcept { return items_[index]; }
  T& back() noexcept { return items_[size_ - 1]; }

  /// A stable insertion sort: the lists are short, and std::stable_sort allocates.
  template <class Key>
  void sort_by(const Key& key) {
    for (int next = 1; next < size_; ++next) {
      const T item = items_[next];
      int place = next;
      for (; place > 0 && key(item) < key(items_[place - 1]); --place)
        items_[place] = items_[place - 1];
      items_[place] = item;
    }
  }

 private:
  [[gnu::noinline]] void grow(int capacity) {
    T* const larger = std::allocator<T>().allocate(static_cast<std::size_t>(capacity));
    std::memcpy(static_cast<void*>(larger), static_cast<const void*>(items_),
                sizeof(T[1]) * static_cast<std::size_t>(size_));
    release();
    items_ = larger;
    capacity_ = capacity;
  }

  void release() noexcept {
    if (capacity_ > Local)
      std::allocator<T>().deallocate(items_, static_cast<std::size_t>(capacity_));
  }

  T* items_;
  int size_ = 0;
  int capacity_ = Local;
  alignas(T) std::byte local_[sizeof(T[Local])];
};

}  // namespace einloom::detail
