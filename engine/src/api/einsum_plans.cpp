#include "api/einsum_plans.hpp"

#include <array>
#include <atomic>
#include <mutex>

#include "api/cache.hpp"
#include "api/host.hpp"
#include "plan/planner.hpp"
#include "plan/repeated.hpp"
#include "run/threads/search_host.hpp"

namespace einloom::detail {
namespace {

/// A plan, or of one too large to keep, the order alone.
struct KeptPlan {
  std::shared_ptr<const PlannedEinsum> plan;
  Tree tree;
  std::size_t bytes;
};

/// What one thread found in the cache lately. A warm call that finds its plan here takes no shared
/// lock, and writes no memory that other threads read. Nobody waits for one, so a `fork`, or a
/// thread that shares it, costs a lookup at worst.
class alignas(cache_line_bytes) RecentPlans {
 public:
  static RecentPlans& own() {
    static constinit std::atomic<std::size_t> threads = 0;
    thread_local RecentPlans* mine = nullptr;
    if (mine == nullptr) mine = &all()[threads++ % all().size()];
    return *mine;
  }

  static void clear_all() {
    for (RecentPlans& recent : all()) {
      if (const std::unique_lock lock(recent, std::try_to_lock); lock) recent.entries_ = {};
    }
  }

  std::shared_ptr<const PlannedEinsum> find(std::string_view key, std::size_t hash) {
    const std::unique_lock lock(*this, std::try_to_lock);
    if (!lock) return nullptr;
    const std::shared_ptr<const Entry>& entry = entries_[hash % entries_.size()];
    if (!entry || entry->key != key) return nullptr;
    // This counts the entry's owners, not the plan's, which all threads would fight over.
    return {entry, entry->plan.get()};
  }

  void offer(std::string_view key, std::size_t hash, const KeptPlan& kept) {
    const std::unique_lock lock(*this, std::try_to_lock);
    if (!lock || kept.bytes + key.size() > max_plan_bytes) return;
    std::shared_ptr<const Entry>& entry = entries_[hash % entries_.size()];
    if (!entry || ++offers_ % offers_per_eviction == 0)
      entry = std::make_shared<const Entry>(Entry{std::string(key), kept.plan});
  }

  bool try_lock() { return !is_taken_.test_and_set(std::memory_order_acquire); }
  void unlock() { is_taken_.clear(std::memory_order_release); }

 private:
  /// By design. A larger plan runs for so long that a lock is nothing beside it.
  static constexpr std::size_t max_plan_bytes = std::size_t{32} << 10;

  /// Plans that take turns at one place would otherwise evict each other at every call.
  static constexpr unsigned offers_per_eviction = 61;

  struct Entry {
    std::string key;
    std::shared_ptr<const PlannedEinsum> plan;
  };

  /// Never destroyed, so they serve threads and destructors that outlive `main`.
  static std::span<RecentPlans> all() {
    constexpr std::size_t count = 256;
    static auto* const instances = new RecentPlans[count];
    return {instances, count};
  }

  std::atomic_flag is_taken_;
  unsigned offers_ = 0;
  std::array<std::shared_ptr<const Entry>, 16> entries_;
};

/// They come last, so the defaults need add nothing.
void add_options(CacheKey& key, const Options& options) {
  const auto& [output, order, compute_dtype, memory_limit, path, search, minimize, search_seconds,
               semiring, strip_exponent, casting, path_is_hint] = options;
  if (!output && order == Order{} && !compute_dtype && !memory_limit && !path &&
      search == Search{} && minimize == Objective{} && !search_seconds && semiring == Semiring{} &&
      !strip_exponent && casting == Casting{} && !path_is_hint)
    return;
  key.add_all(output, order, compute_dtype, memory_limit, path, search, minimize, search_seconds,
              semiring, strip_exponent, casting, path_is_hint);
}

Repeats repeats_of(Operands operands) {
  return repeats_among(operands, [](const View& view) { return view.data(); });
}

void add_call(CacheKey& key, const Equation& equation, Operands operands, const Layout* out) {
  const Spelling& spelling = spelling_of(equation);
  key.add_all(spelling.notation, std::string_view(spelling.text), operands.size(), out != nullptr,
              repeats_of(operands));
  for (const View& operand : operands) key.add(operand.layout());
  if (out != nullptr) key.add(*out);
}

}  // namespace

std::shared_ptr<const PlannedEinsum> cached_plan(const Equation& equation, Operands operands,
                                                 const Layout& out) {
  CacheKey key(Cached::einsum);
  add_call(key, equation, operands, &out);
  if (auto plan = RecentPlans::own().find(key.bytes(), key.quick_hash())) return plan;
  return cached_plan(equation, operands, {}, &out);
}

std::shared_ptr<const PlannedEinsum> cached_plan(const Equation& equation, Operands operands,
                                                 const Options& options, const Layout* out,
                                                 const RunOptions& run_options,
                                                 bool has_own_cache) {
  CacheKey key(Cached::einsum);
  add_call(key, equation, operands, out);
  add_options(key, options);

  RecentPlans& recent = RecentPlans::own();
  const std::size_t hash = key.quick_hash();
  if (auto plan = has_own_cache ? nullptr : recent.find(key.bytes(), hash)) return plan;
  const auto kept = plan_cache().find<KeptPlan>(key);
  if (kept && kept->plan) {
    if (!has_own_cache) recent.offer(key.bytes(), hash, *kept);
    return kept->plan;
  }
  auto plan = plan_einsum(
      equation, layouts_of(operands), out != nullptr ? with_output(options, *out) : options,
      host_target(), search_host(run_options), kept ? &kept->tree : nullptr, repeats_of(operands));
  KeptPlan fresh{plan, {}, plan->memory_bytes()};
  if (fresh.bytes + 2 * key.bytes().size() > max_cached_bytes)
    fresh = {nullptr, plan->tree, plan->tree.size() * sizeof(Pair)};
  const std::size_t bytes = fresh.bytes;
  plan_cache().insert(key, std::make_shared<const KeptPlan>(std::move(fresh)), bytes);
  return plan;
}

void clear_plan_cache() {
  plan_cache().clear();
  RecentPlans::clear_all();
}

}  // namespace einloom::detail
