#pragma once

// Each thread starts on a stretch of tasks of its own, and then helps with the others'. A thread
// gets the same stretch at each step and each call, so it finds its data in its own caches.

#include <atomic>
#include <cstdint>

#include "core/memory.hpp"
#include "einloom/detail/small_vector.hpp"

namespace einloom::detail {

/// What is known of the tasks.
struct TaskGrouping {
  /// Tasks come in groups of this many,
  std::int64_t group = 1;

  /// and each range that enters a group first does work worth this many tasks.
  double entry_cost = 0;

  /// Whether some groups take far less time than others.
  bool is_uneven = false;

  /// Tasks of unequal length, which go out one at a time and in order.
  bool longest_first = false;
};

class TaskQueue {
 public:
  TaskQueue(std::int64_t tasks, int threads, TaskGrouping grouping);

  struct Range {
    std::int64_t begin;
    std::int64_t end;
  };

  /// One thread's place in the queue.
  class Seat {
   public:
    Seat(TaskQueue& queue, bool is_caller);

    /// Ranges shrink as the work runs out. Empty once all are taken.
    Range take();

   private:
    TaskQueue& queue_;
    int home_ = 0;
    int emptied_ = 0;
  };

 private:
  struct alignas(cache_line_bytes) Stretch {
    std::atomic<std::int64_t> next;
    std::int64_t end;
    std::atomic<bool> is_claimed;  ///< As some thread's own. The first is the caller's.
  };

  Range take_from(Stretch& stretch) const;

  int stretch_count_;
  std::int64_t group_;

  /// A range is this fraction of what is left of its stretch, but `least_` tasks or more.
  std::int64_t shares_;
  std::int64_t least_;

  SmallVector<Stretch, 16> stretches_;
};

}  // namespace einloom::detail
