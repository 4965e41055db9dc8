#include "api/cache.hpp"

#include <cstring>
#include <list>
#include <mutex>
#include <string>
#include <unordered_map>

#include "api/host.hpp"
#include "api/recent_plans.hpp"
#include "plan/planner.hpp"
#include "platform/system.hpp"
#include "run/search_host.hpp"

namespace einloom::detail {
namespace {

/// Everything a plan depends on, as bytes. Each list follows its length, so no two calls that
/// differ have the same key.
class Key {
 public:
  Key(const Equation& equation, Operands operands, const Options& options, const Layout* out) {
    const Spelling& spelling = spelling_of(equation);
    add(spelling.notation);
    add(spelling.text.size());
    append(spelling.text.data(), spelling.text.size());
    add(operands.size());
    for (const View& operand : operands) add_layout(&operand.layout());
    add_layout(out);
    add_layout(options.output ? &*options.output : nullptr);
    add(options.order);
    add_optional(options.compute_dtype);
    add_optional(options.memory_limit);
    add(options.search);
    add(options.minimize);
    add(options.semiring);
    add(options.strip_exponent);
    add(options.casting);
    add(options.path_is_hint);
    add_optional(options.search_seconds);
    add(options.path.has_value());
    if (!options.path) return;
    for (const std::vector<std::size_t>& step : *options.path) {
      add(step.size());
      for (const std::size_t position : step) add(position);
    }
  }

  std::string_view bytes() const {
    return spilled_.empty() ? std::string_view(local_, size_) : std::string_view(spilled_);
  }

 private:
  void append(const void* data, std::size_t size) {
    if (size_ + size <= sizeof local_) {
      std::memcpy(local_ + size_, data, size);
    } else {
      if (spilled_.empty()) spilled_.assign(local_, size_);
      spilled_.append(static_cast<const char*>(data), size);
    }
    size_ += size;
  }

  template <class T>
  void add(T value) {
    append(&value, sizeof value);
  }

  template <class T>
  void add_optional(const std::optional<T>& value) {
    add(value.has_value());
    if (value) add(*value);
  }

  void add_layout(const Layout* layout) {
    add(layout != nullptr);
    if (layout == nullptr) return;
    add(layout->dtype());
    add(layout->conjugated());
    add(static_cast<std::uint8_t>(layout->rank()));
    for (std::size_t axis = 0; axis < layout->rank(); ++axis) {
      add(layout->shape()[axis]);
      add(layout->strides()[axis]);
    }
  }

  char local_[1024];
  std::size_t size_ = 0;
  std::string spilled_;
};

/// A plan, or of one too large to keep, the order alone.
struct Kept {
  std::shared_ptr<const PlannedEinsum> plan;
  std::shared_ptr<const Tree> tree;
  std::size_t bytes = 0;
};

/// Drops the plan that was used longest ago.
class PlanCache {
 public:
  Kept find(std::string_view key) {
    const std::lock_guard lock(mutex);
    const auto found = index_.find(key);
    if (found == index_.end()) return {};
    entries_.splice(entries_.begin(), entries_, found->second);
    return found->second->kept;
  }

  void insert(std::string_view key, const std::shared_ptr<const PlannedEinsum>& plan) {
    Kept kept{plan, nullptr, key.size() + plan->memory_bytes()};
    if (kept.bytes > max_cached_bytes) {
      kept = {nullptr, std::make_shared<const Tree>(plan->tree),
              key.size() + plan->tree.size() * sizeof(Pair)};
    }
    if (kept.bytes > max_cached_bytes) return;
    std::list<Entry> fresh{{std::string(key), kept}};
    const std::lock_guard lock(mutex);
    if (!index_.emplace(fresh.front().key, fresh.begin()).second) return;
    bytes_ += kept.bytes;
    entries_.splice(entries_.begin(), fresh);
    while (bytes_ > max_cached_bytes || entries_.size() > max_cached_plans) {
      bytes_ -= entries_.back().kept.bytes;
      index_.erase(entries_.back().key);
      entries_.pop_back();
    }
  }

  void clear() {
    const std::lock_guard lock(mutex);
    index_.clear();
    entries_.clear();
    bytes_ = 0;
  }

  std::mutex mutex;

 private:
  struct Entry {
    std::string key;
    Kept kept;
  };

  std::list<Entry> entries_;
  std::unordered_map<std::string_view, std::list<Entry>::iterator> index_;
  std::size_t bytes_ = 0;
};

/// Never destroyed, so it serves threads and destructors that outlive `main`.
PlanCache& cache() {
  static PlanCache& instance = *new PlanCache;
  return instance;
}

/// No other thread may hold the lock at a `fork`: it would not exist to release it.
[[maybe_unused]] const bool fork_handler = at_fork(
    [] { cache().mutex.lock(); }, [] { cache().mutex.unlock(); }, [] { cache().mutex.unlock(); });

}  // namespace

std::shared_ptr<const PlannedEinsum> cached_plan(const Equation& equation, Operands operands,
                                                 const Options& options, const Layout* out,
                                                 const RunOptions& run_options) {
  const Key key(equation, operands, options, out);
  if (auto plan = recent_plan(key.bytes())) return plan;
  Kept kept = cache().find(key.bytes());
  if (kept.plan) {
    offer_recent_plan(key.bytes(), kept.plan, kept.bytes);
    return std::move(kept.plan);
  }
  auto plan = plan_einsum(equation, layouts_of(operands),
                          out != nullptr ? with_output(options, *out) : options, host_target(),
                          search_host(run_options), kept.tree.get());
  cache().insert(key.bytes(), plan);
  return plan;
}

std::mutex& cache_mutex() { return cache().mutex; }

void clear_plan_cache() {
  cache().clear();
  clear_recent_plans();
}

}  // namespace einloom::detail
