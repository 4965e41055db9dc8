#pragma once

// Which executor a thread's work goes to, and running a parallel region on it.

#include <chrono>
#include <functional>

namespace einloom::detail {

/// Between two calls of a `progress` callback that has nothing new to report.
inline constexpr std::chrono::milliseconds time_between_polls{10};

/// For an interpreter, where a runtime in the process is some library's and not the program's:
/// from now on OpenMP's threads are used only under `UseExecutor`.
void keep_off_openmp();

/// The limit that the program has set for its own threads: by `omp_set_num_threads` where einloom
/// works on those, and otherwise by OMP_NUM_THREADS. INT32_MAX for none.
int host_thread_limit();

/// How many threads can work at once, up to `cap`.
int available_threads(int cap);

/// The same without a cap, and without finding out whether they can be started.
int allowed_threads();

/// Lasts as long as a piece of work that could be shared. Workers spin for a while after each, so
/// one that closely follows another of this thread's is worth sharing even if it is short.
class Burst {
 public:
  Burst();
  ~Burst();
  Burst(const Burst&) = delete;
  Burst& operator=(const Burst&) = delete;

  bool follows_closely() const { return follows_closely_; }

 private:
  bool follows_closely_;
};

/// Calls `work(is_caller)` `count` times, at once where threads are free, in the caller's rounding
/// mode, and waits for them all. While it waits, the caller's thread calls `poll` over and over. It
/// ends with the floating-point flags of overflow, underflow and invalid operations that any of
/// them raised, and throws the first exception of any.
void run_on_threads(int count, const std::function<void(bool)>& work,
                    const std::function<void()>& poll = {});

}  // namespace einloom::detail
