#pragma once

#include <chrono>

#include "einloom/options.hpp"
#include "plan/planned.hpp"
#include "run/scratch.hpp"
#include "run/threads/region.hpp"
#include "run/threads/thread_limits.hpp"
#include "run/tiles.hpp"

namespace einloom::detail {

/// What a thread brings to a run.
struct Worker {
  std::byte* scratch;
  Pace& pace;
  Lookahead* next_piece = nullptr;
};

/// Shares the work of one run among threads, and counts its progress.
class Team {
 public:
  Team(const PlannedEinsum& plan, const RunOptions& options, std::byte* scratch)
      : plan_(plan),
        cap_(std::min(thread_cap(options.threads), plan.max_threads)),
        progress_{options.progress, plan.cycles},
        pace_(progress_, true),
        caller_{scratch, pace_} {}

  const Worker& caller() const { return caller_; }
  bool is_stopped() const { return progress_.stopped.load(std::memory_order_relaxed); }

  void finish() const {
    if (progress_.has_reported) progress_.callback(1);
  }

  /// Each must have enough to do, and short work wakes none.
  int threads_for(double cycles, std::int64_t tasks, const Burst& burst) const;

  void run_in_parallel(const Step& step, Pass pass);

  /// Calls `work(worker, seat)` on each thread that joins in.
  template <class Work>
  void share(int threads, std::int64_t tasks, TaskGrouping grouping, const Work& work) {
    threads = static_cast<int>(std::min<std::int64_t>(threads, tasks));
    TaskQueue queue(tasks, threads, grouping);
    const auto join = [&](bool is_caller) {
      if (is_caller) return work(caller_, {queue, true});
      std::optional<Lease> scratch;
      try {
        scratch.emplace(Lease::Use::packing, plan_.scratch_bytes, plan_.has_memory_limit);
      } catch (const std::exception&) {
        return;  // The caller has its memory, and will do this thread's share.
      }
      Pace pace(progress_, false);
      work(Worker{scratch->data(), pace}, {queue, false});
    };
    // Only the caller can be told to stop, and the others' last tasks may be long.
    std::function<void()> poll;
    if (progress_.callback && plan_.cycles > cycles_worth_polling) {
      poll = [this, next = std::chrono::steady_clock::now() + time_between_polls]() mutable {
        if (std::chrono::steady_clock::now() < next) return;
        pace_.report();
        next = std::chrono::steady_clock::now() + time_between_polls;
      };
    }
    run_on_threads(threads, std::ref(join), poll);
    work(caller_, {queue, true});  // In case only threads without memory came.
  }

  /// Calls `work(task, worker)` for each task of a pass, on all threads if the step is parallel.
  template <class Work>
  void share_tasks(Load load, std::int64_t tasks, const Worker& worker, const Work& work) {
    const auto run = [&](TaskQueue::Range range, const Worker& by) {
      for (std::int64_t task = range.begin; task < range.end && !is_stopped(); ++task)
        work(task, by);
    };
    if (!load.parallel || tasks <= 1) return run({0, tasks}, worker);
    const Burst burst;
    share(threads_for(load.cycles, tasks, burst), tasks, {},
          [&](const Worker& by, TaskQueue::Seat seat) {
            for (auto range = seat.take(); range.begin < range.end; range = seat.take())
              run(range, by);
          });
  }

  /// The same with `work(begin, end)`, for ranges of a pass's elements.
  template <class Work>
  void share_elements(Load load, std::int64_t elements, const Worker& worker, const Work& work) {
    const int side = plan_.machine.policies.tile_side;
    const std::int64_t size = side > 0 ? side : elements_in_a_task;
    share_tasks(load, divide_up(elements, size), worker, [&](std::int64_t task, const Worker& by) {
      if (by.pace.advance(static_cast<double>(size)))
        work(task * size, std::min(elements, (task + 1) * size));
    });
  }

 private:
  /// A shorter run is over before anyone would miss an answer.
  static constexpr double cycles_worth_polling = 1e8;

  /// By design, of a pass that is no contraction.
  static constexpr std::int64_t elements_in_a_task = 1 << 14;

  template <class Work>
  void take_all(TaskQueue::Seat& seat, const Work& work) const {
    for (auto range = seat.take(); range.begin < range.end && !is_stopped(); range = seat.take())
      work(range);
  }

  const PlannedEinsum& plan_;
  int cap_;
  Progress progress_;
  Pace pace_;
  Worker caller_;
};

}  // namespace einloom::detail
