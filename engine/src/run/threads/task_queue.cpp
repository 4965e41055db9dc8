#include "run/threads/task_queue.hpp"

#include <algorithm>

namespace einloom::detail {

TaskQueue::TaskQueue(std::int64_t tasks, int threads, TaskGrouping grouping)
    : stretch_count_(grouping.longest_first ? 1 : threads),
      group_(grouping.group),
      shares_(grouping.longest_first ? tasks : 2),
      least_(
          std::clamp<std::int64_t>(static_cast<std::int64_t>(6 * grouping.entry_cost), 1, group_)),
      stretches_(stretch_count_) {
  // Where even a few more ranges would cost more than balancing gains, each thread gets just one.
  const std::int64_t even = (tasks + threads - 1) / threads;
  if (threads == 1 ||
      (group_ > 1 && !grouping.is_uneven && 25 * grouping.entry_cost > static_cast<double>(even))) {
    least_ = even;
    group_ = 1;
  }
  std::int64_t begin = 0;
  for (int index = 0; index < stretch_count_; ++index) {
    stretches_[index].next.store(begin, std::memory_order_relaxed);
    begin += (tasks - begin) / (stretch_count_ - index);
    stretches_[index].end = begin;
    stretches_[index].is_claimed.store(index == 0, std::memory_order_relaxed);
  }
}

TaskQueue::Range TaskQueue::take_from(Stretch& stretch) const {
  std::int64_t begin = stretch.next.load(std::memory_order_relaxed);
  while (begin < stretch.end) {
    std::int64_t end = begin + std::max(least_, (stretch.end - begin) / shares_);
    if (end - end % group_ > begin) end -= end % group_;
    end = std::min(end, stretch.end);
    if (stretch.next.compare_exchange_weak(begin, end, std::memory_order_relaxed))
      return {begin, end};
  }
  return {0, 0};
}

TaskQueue::Seat::Seat(TaskQueue& queue, bool is_caller) : queue_(queue) {
  if (is_caller) return;
  thread_local int last_home = 0;
  for (int tried = 0; tried < queue.stretch_count_; ++tried) {
    home_ = (last_home + tried) % queue.stretch_count_;
    if (queue.stretches_[home_].is_claimed.exchange(true, std::memory_order_relaxed)) continue;
    last_home = home_;
    return;
  }
}

TaskQueue::Range TaskQueue::Seat::take() {
  for (; emptied_ < queue_.stretch_count_; ++emptied_) {
    const Range range =
        queue_.take_from(queue_.stretches_[(home_ + emptied_) % queue_.stretch_count_]);
    if (range.begin < range.end) return range;
  }
  return {0, 0};
}

}  // namespace einloom::detail
