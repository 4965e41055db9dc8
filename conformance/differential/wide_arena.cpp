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

}  // namespace

struct WideArena::State {
  // Without this TBB runs no more threads than there are cores.
  tbb::global_control limit{tbb::global_control::max_allowed_parallelism, threads};
  tbb::task_arena arena{threads};
  WorkerWatch watch{arena};
};

WideArena::WideArena() : state_(std::make_unique<State>()) {}
WideArena::~WideArena() = default;

void WideArena::execute(const std::function<void()>& work) { state_->arena.execute(work); }

bool WideArena::workers_joined() const { return state_->watch.joined(); }

}  // namespace einloom::differential
