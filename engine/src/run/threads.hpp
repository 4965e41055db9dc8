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

/// Hands out tasks in ranges that shrink as the work runs out.
class TaskQueue {
 public:
  TaskQueue(std::int64_t tasks, int threads)
      : tasks_(tasks), shares_(threads == 1 ? 1 : 2 * threads) {}

  struct Range {
    std::int64_t begin;
    std::int64_t end;
  };

  /// Empty once all are taken.
  Range take() {
    std::int64_t begin = next_.load(std::memory_order_relaxed);
    while (begin < tasks_) {
      const std::int64_t end = begin + std::max<std::int64_t>(1, (tasks_ - begin) / shares_);
      if (next_.compare_exchange_weak(begin, end, std::memory_order_relaxed)) return {begin, end};
    }
    return {0, 0};
  }

 private:
  std::int64_t tasks_;
  std::int64_t shares_;
  std::atomic<std::int64_t> next_ = 0;
};

}  // namespace einloom::detail
