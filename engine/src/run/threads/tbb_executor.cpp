#include "run/threads/tbb_executor.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "platform/threads.hpp"
#include "run/threads/ordering.hpp"

namespace einloom::detail {
namespace {

using tbb::global_control;

/// oneTBB counts the CPUs once, when it is first asked anything.
int global_limit() {
  [[maybe_unused]] static const bool has_seen_all_cpus =
      (without_openmp_binding([] { tbb::this_task_arena::max_concurrency(); }), true);
  return static_cast<int>(std::min<std::size_t>(
      global_control::active_value(global_control::max_allowed_parallelism), INT32_MAX));
}

/// oneTBB hangs or ends the process if it cannot start a worker, so that is tried ahead of it.
bool can_have_workers(int count) {
  static constinit std::atomic<int> proven = 0;
  if (count <= proven.load(std::memory_order_relaxed)) return true;
  if (!can_start_threads(count, global_control::active_value(global_control::thread_stack_size)))
    return false;
  proven = count;
  return true;
}

class TbbExecutor : public Executor {
 public:
  int threads() const override {
    // However few it is asked for, oneTBB may start all of the arena's.
    const int count = arena_threads();
    return can_have_workers(count - 1) ? count : 1;
  }

  void run(int count, const std::function<void(int)>& work) override {
    // Isolated, so cancelling the caller's own tasks cannot skip ours.
    tbb::task_group_context context(tbb::task_group_context::isolated);
    Ordering region;
    const auto task = [&](int index) {
      const Ordering within(&region);
      work(index);
    };
    // While it waits, the caller must not start its other tasks, which may need locks it holds.
    tbb::this_task_arena::isolate(
        [&] { tbb::parallel_for(0, count, task, tbb::simple_partitioner(), context); });
  }
};

}  // namespace

Executor& tbb_executor() {
  // Never destroyed, since a call may come from an exit handler.
  alignas(TbbExecutor) static std::byte room[sizeof(TbbExecutor)];
  static Executor& executor = *new (room) TbbExecutor;
  return executor;
}

int arena_threads() {
  const int allowed = global_limit();
  return std::min(tbb::this_task_arena::max_concurrency(), allowed);
}

bool is_in_arena() {
  return tbb::this_task_arena::current_thread_index() != tbb::task_arena::not_initialized;
}

int tbb_limit() {
  const int allowed = global_limit();
  return allowed < tbb::info::default_concurrency() ? allowed : INT32_MAX;
}

}  // namespace einloom::detail
