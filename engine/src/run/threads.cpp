#include "run/threads.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <exception>
#include <memory>
#include <thread>

#include "platform/float_flags.hpp"
#include "platform/system.hpp"
#include "platform/threads.hpp"
#include "run/ordering.hpp"
#include "run/shared_team.hpp"

namespace einloom::detail {
namespace {

/// TBB's state does not survive `fork`, and using it there can hang, so a child runs serially.
std::atomic<bool> is_forked_child = false;
[[maybe_unused]] const bool fork_handler =
    at_fork(nullptr, nullptr, [] { is_forked_child = true; });

constexpr unsigned carried_flags = range_flags | invalid_flag;

thread_local const BorrowedTeam* borrowed_team = nullptr;

/// By design: oneTBB's workers look for more work for longer than this before they sleep.
constexpr std::chrono::microseconds spinning_time{50};
thread_local std::chrono::steady_clock::time_point last_burst_end;

/// oneTBB hangs or ends the process if it cannot start a worker, so that is tried ahead of it.
bool can_have_workers(int count) {
  static constinit std::atomic<int> proven = 0;
  if (count <= proven.load(std::memory_order_relaxed)) return true;
  if (!can_start_threads(count,
                         tbb::global_control::active_value(tbb::global_control::thread_stack_size)))
    return false;
  proven = count;
  return true;
}

void run_in_arena(int count, const std::function<void(bool)>& work) {
  // Isolated, so cancelling the caller's own tasks cannot skip ours; and with the caller's
  // rounding mode, which workers would otherwise not share.
  tbb::task_group_context context(tbb::task_group_context::isolated,
                                  tbb::task_group_context::fp_settings);
  const std::thread::id caller = std::this_thread::get_id();
  Ordering region;
  const auto task = [&](int) {
    const Ordering within(&region);
    work(std::this_thread::get_id() == caller);
  };
  // While it waits, the caller must not start its other tasks, which may need locks it holds.
  tbb::this_task_arena::isolate(
      [&] { tbb::parallel_for(0, count, task, tbb::simple_partitioner(), context); });
}

/// Has another library's threads make all of a region's calls, however few of them come, in the
/// caller's rounding mode.
class Region {
 public:
  Region(int count, const std::function<void(bool)>& work) : work_(work), calls_left_(count - 1) {
    std::fegetenv(&callers_modes_);
  }

  void join() noexcept {
    const bool is_caller = std::this_thread::get_id() == caller_;
    std::fenv_t own_modes;
    if (!is_caller) {
      std::fegetenv(&own_modes);
      std::fesetenv(&callers_modes_);
    }
    try {
      // The caller keeps one call for itself, since only it reports progress.
      if (is_caller) work_(true);
      while (calls_left_.fetch_sub(1) > 0) work_(is_caller);
    } catch (...) {
      if (!has_failed_.exchange(true)) failure_ = std::current_exception();
    }
    if (!is_caller) std::fesetenv(&own_modes);
  }

  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  const std::function<void(bool)>& work_;
  std::thread::id caller_ = std::this_thread::get_id();
  std::fenv_t callers_modes_;
  std::atomic<int> calls_left_;
  std::atomic<bool> has_failed_ = false;
  std::exception_ptr failure_;
};

bool run_on_shared_team(int count, const std::function<void(bool)>& work) {
  Region region(count, work);
  const bool has_run = try_on_shared_team(count, Attendance::any, [&](int) { region.join(); });
  region.rethrow_failure();
  return has_run;
}

}  // namespace

int arena_threads() {
  if (is_forked_child) return 1;
  [[maybe_unused]] static const bool has_seen_all_cpus =
      (without_openmp_binding([] { tbb::this_task_arena::max_concurrency(); }), true);
  const std::size_t allowed =
      tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
  return static_cast<int>(std::min<std::size_t>(tbb::this_task_arena::max_concurrency(), allowed));
}

int available_threads(int cap) {
  if (cap <= 1 || is_forked_child) return 1;
  if (borrowed_team != nullptr) return std::min(cap, borrowed_team->size());
  // However few it is asked for, oneTBB may start all of the arena's.
  const int threads = arena_threads();
  return can_have_workers(threads - 1) ? std::min(cap, threads) : 1;
}

Burst::Burst()
    : follows_closely_(std::chrono::steady_clock::now() - last_burst_end <
                       (is_team_shared() ? team_spinning_time : spinning_time)) {}

Burst::~Burst() { last_burst_end = std::chrono::steady_clock::now(); }

void run_on_threads(int count, const std::function<void(bool)>& work,
                    const std::function<void()>& poll) {
  if (count == 1) {
    work(true);
    return;
  }
  std::atomic<unsigned> flags = take_flags(carried_flags);
  std::atomic<int> busy = 0;
  const auto take_part = [&](bool is_caller) {
    ++busy;
    {
      const std::unique_ptr<std::atomic<int>, decltype([](auto* left) { --*left; })> leaving(&busy);
      take_flags(carried_flags);
      work(is_caller);
      flags |= take_flags(carried_flags);
    }
    for (; is_caller && poll && busy > 0; std::this_thread::yield()) poll();
  };
  if (borrowed_team != nullptr) {
    borrowed_team->run(count, std::ref(take_part));
  } else if (!is_team_shared() || !run_on_shared_team(count, std::ref(take_part))) {
    run_in_arena(count, std::ref(take_part));
  }
  if (flags != 0) raise_flags(flags);
}

BorrowedTeam::BorrowedTeam(Parallel parallel, int size)
    : parallel_(parallel), size_(size), outer_(borrowed_team) {
  if (parallel != nullptr) borrowed_team = this;
}

BorrowedTeam::~BorrowedTeam() { borrowed_team = outer_; }

void BorrowedTeam::run(int count, const std::function<void(bool)>& work) const {
  Region region(count, work);
  // Always the whole team: libgomp ends the threads that a smaller region leaves out.
  parallel_([](void* data) { static_cast<Region*>(data)->join(); }, &region,
            static_cast<unsigned>(size_), 0);
  region.rethrow_failure();
}

}  // namespace einloom::detail
