#pragma once

#include <algorithm>
#include <atomic>
#include <functional>

#include "platform/float_flags.hpp"

namespace einloom::detail {

/// A run's progress, in the cost model's cycles, and whether it has been told to stop.
struct Progress {
  const std::function<bool(double)>& callback;
  double total_cycles;
  std::atomic<double> done_cycles = 0;
  std::atomic<bool> stopped = false;
  bool has_reported = false;
};

/// One thread's share of the counting. Only the caller's thread calls back. It is written at each
/// tile, so it shares no pair of cache lines with what other threads read.
class alignas(128) Pace {
 public:
  Pace(Progress& progress, bool is_caller) : progress_(progress), is_caller_(is_caller) {}

  /// False once the run should stop.
  bool advance(double cycles) {
    uncounted_ += cycles;
    return uncounted_ < cycles_between_reports || report();
  }

  bool report() {
    // libc++ has no `fetch_add` for floats before version 18.
    double done = progress_.done_cycles;
    while (!progress_.done_cycles.compare_exchange_weak(done, done + uncounted_)) continue;
    done += uncounted_;
    uncounted_ = 0;
    if (is_caller_ && progress_.callback && !progress_.stopped) {
      progress_.has_reported = true;
      try {
        const KeptFlags kept;  // They tell of the run, and not of the callback.
        if (!progress_.callback(std::min(done / progress_.total_cycles, 1.0)))
          progress_.stopped = true;
      } catch (...) {
        progress_.stopped = true;
        throw;
      }
    }
    return !progress_.stopped;
  }

 private:
  static constexpr double cycles_between_reports = 2e6;

  Progress& progress_;
  bool is_caller_;
  double uncounted_ = 0;
};

}  // namespace einloom::detail
