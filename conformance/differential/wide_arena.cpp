#include "wide_arena.hpp"

#include <tbb/global_control.h>
#include <tbb/task_arena.h>
#include <tbb/task_scheduler_observer.h>

#include <atomic>

namespace einloom::differential {
namespace {

class WorkerWatch final : public tbb::task_scheduler_observer {
 public:
  explicit WorkerWatch(tbb::task_arena& arena) : task_scheduler_observer(arena) { observe(true); }
  ~WorkerWatch() override { observe(false); }

  void on_scheduler_entry(bool is_worker) override {
    if (is_worker) joined_ = true;
  }
  bool joined() const { return joined_; }

 private:
  std::atomic<bool> joined_ = false;
};

struct WideArena {
  // Without this TBB runs no more threads than there are cores.
  tbb::global_control limit{tbb::global_control::max_allowed_parallelism, wide_arena_threads};
  tbb::task_arena arena{wide_arena_threads};
  WorkerWatch watch{arena};
};

/// Never destroyed: oneTBB 2021 can lose an observer's record if workers still linger.
WideArena& wide_arena() {
  static WideArena& instance = *new WideArena;
  return instance;
}

}  // namespace

void run_in_wide_arena(const std::function<void()>& work) { wide_arena().arena.execute(work); }

bool workers_joined_wide_arena() { return wide_arena().watch.joined(); }

}  // namespace einloom::differential
