#pragma once

// Threads, in the caller's TBB arena.

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>

namespace einloom::detail {

/// `RunOptions::threads` with EINLOOM_THREADS applied. Throws if either is malformed.
int thread_cap(int requested);

/// How many threads can work at once, up to `cap`.
int available_threads(int cap);

/// Calls `work(is_caller)` `count` times, at once where threads are free, and waits for them all.
void run_on_threads(int count, const std::function<void(bool)>& work);

/// While one lives, this thread's parallel regions run on an OpenMP team, not in TBB. After its own
/// regions such a team spins for milliseconds, on the cores that TBB's workers would need.
class BorrowedTeam {
 public:
  /// `GOMP_parallel`, which the OpenMP libraries of GCC, LLVM and Intel all export.
  using Parallel = void (*)(void (*body)(void*), void* data, unsigned threads, unsigned flags);

  /// Changes nothing if `parallel` is null.
  BorrowedTeam(Parallel parallel, int size);
  ~BorrowedTeam();
  BorrowedTeam(const BorrowedTeam&) = delete;
  BorrowedTeam& operator=(const BorrowedTeam&) = delete;

  int size() const { return size_; }

  /// As `run_on_threads`.
  void run(int count, const std::function<void(bool)>& work) const;

 private:
  Parallel parallel_;
  int size_;
  const BorrowedTeam* outer_;
};

/// How tasks should be kept together because neighbours share work.
struct Grouping {
  /// Tasks come in groups of this many,
  std::int64_t group = 1;

  /// and each range that enters a group first does work worth this many tasks.
  double entry_cost = 0;
};

/// Hands out tasks in ranges that shrink as the work runs out.
class TaskQueue {
 public:
  TaskQueue(std::int64_t tasks, int threads, Grouping grouping = {})
      : tasks_(tasks), shares_(threads == 1 ? 1 : 2 * threads), group_(grouping.group) {
    // Where even a few more ranges would cost more than balancing gains, each thread gets just one.
    const std::int64_t even = (tasks + threads - 1) / threads;
    is_static_ = group_ > 1 && 25 * grouping.entry_cost > static_cast<double>(even);
    least_ = is_static_ ? even
                        : std::clamp<std::int64_t>(
                              static_cast<std::int64_t>(6 * grouping.entry_cost), 1, group_);
  }

  struct Range {
    std::int64_t begin;
    std::int64_t end;
  };

  /// Empty once all are taken.
  Range take() {
    std::int64_t begin = next_.load(std::memory_order_relaxed);
    while (begin < tasks_) {
      std::int64_t end = std::min(tasks_, begin + std::max(least_, (tasks_ - begin) / shares_));
      if (!is_static_ && end - end % group_ > begin) end -= end % group_;
      if (next_.compare_exchange_weak(begin, end, std::memory_order_relaxed)) return {begin, end};
    }
    return {0, 0};
  }

 private:
  std::int64_t tasks_;
  std::int64_t shares_;
  std::int64_t group_;
  std::int64_t least_;
  bool is_static_;
  std::atomic<std::int64_t> next_ = 0;
};

}  // namespace einloom::detail
