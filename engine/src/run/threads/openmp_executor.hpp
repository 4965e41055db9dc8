#pragma once

// The program's own OpenMP team. After each region its threads spin for milliseconds, on the cores
// that a second pool would need. The runtime is found by name, so einloom links none.

#include "einloom/executor.hpp"

namespace einloom::detail {

class OpenMpExecutor : public Executor {
 public:
  /// Null unless a runtime was in the process's global scope at the first call, or was linked by
  /// the `library` that this call named.
  static OpenMpExecutor* find(const char* library = nullptr);

  /// That of the caller's own next region.
  int team_size() const { return max_threads_(); }

  bool is_inside_region() const { return level_() > 0; }

  int threads() const override;
  void run(int count, const std::function<void(int)>& work) override;

 private:
  OpenMpExecutor() = default;
  static void end_started_team();

  /// Part of the ABI that the runtimes of GCC, LLVM and Intel all export.
  void (*parallel_)(void (*body)(void*), void* data, unsigned threads, unsigned flags) = nullptr;

  int (*max_threads_)() = nullptr;
  int (*processors_)() = nullptr;
  int (*level_)() = nullptr;
  int (*thread_number_)() = nullptr;
  int (*thread_count_)() = nullptr;
  int (*pause_)(int kind) = nullptr;  ///< Null before OpenMP 5.
};

}  // namespace einloom::detail
