#include "api/cache.hpp"

#include <mutex>

#include "platform/system.hpp"

namespace einloom::detail {
namespace {

/// About what an entry takes in the index and the list.
constexpr std::size_t overhead_bytes = 192;

/// One for all caches, so that no other thread holds any at a `fork`. It is never destroyed.
std::mutex& mutex() {
  static std::mutex& instance = *new std::mutex;
  return instance;
}

[[maybe_unused]] const bool fork_handler =
    at_fork([] { mutex().lock(); }, [] { mutex().unlock(); }, [] { mutex().unlock(); });

}  // namespace

std::shared_ptr<const void> PlanCache::find(std::string_view key) {
  const std::lock_guard lock(mutex());
  const auto found = index_.find(key);
  if (found == index_.end()) return nullptr;
  found->second->last_use = ++uses_;
  return found->second->value;
}

/// The older of two drawn by lot. Dropping the very oldest would miss at every call of a cycle that
/// is a little too long.
std::unique_ptr<PlanCache::Entry> PlanCache::take_victim() {
  const auto draw = [this]() -> std::unique_ptr<Entry>& {
    lot_ = lot_ * 6364136223846793005U + 1442695040888963407U;
    return entries_[(lot_ >> 33) % entries_.size()];
  };
  std::unique_ptr<Entry>& first = draw();
  std::unique_ptr<Entry>& second = draw();
  std::swap(first->last_use < second->last_use ? first : second, entries_.back());
  std::unique_ptr<Entry> victim = std::move(entries_.back());
  entries_.pop_back();
  index_.erase(victim->key);
  bytes_ -= victim->bytes;
  return victim;
}

void PlanCache::insert(const CacheKey& key, std::shared_ptr<const void> value, std::size_t bytes,
                       std::size_t budget) {
  bytes += key.bytes().size() + overhead_bytes;
  if (bytes > budget) return;
  auto entry = std::make_unique<Entry>(Entry{std::string(key.bytes()), std::move(value), bytes, 0});
  // Values are freed outside the lock, since that may take others.
  while (true) {
    std::unique_ptr<Entry> victim;
    const std::lock_guard lock(mutex());
    if (const auto found = index_.find(entry->key); found != index_.end()) {
      bytes_ += entry->bytes - found->second->bytes;
      std::swap(found->second->value, entry->value);
      std::swap(found->second->bytes, entry->bytes);
      return;
    }
    if (bytes_ + bytes > budget) {
      victim = take_victim();
      continue;
    }
    if (entries_.size() == entries_.capacity()) entries_.reserve(2 * entries_.size() + 8);
    index_.emplace(entry->key, entry.get());
    entry->last_use = ++uses_;
    entries_.push_back(std::move(entry));
    bytes_ += bytes;
    return;
  }
}

void PlanCache::clear() {
  PlanCache old;
  const std::lock_guard lock(mutex());
  std::swap(*this, old);
}

PlanCache& plan_cache() {
  // Never destroyed, so it serves threads and destructors that outlive `main`.
  static PlanCache& instance = *new PlanCache;
  return instance;
}

}  // namespace einloom::detail
