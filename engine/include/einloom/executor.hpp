#pragma once

#include <functional>

namespace einloom {

/// A pool of threads that einloom can work on.
class Executor {
 public:
  Executor() = default;
  virtual ~Executor() = default;
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;

  /// How many calls `run` can make at once.
  virtual int threads() const = 0;

  /// Calls `work(0)` to `work(count - 1)`, and returns when they all have. The calls neither throw
  /// nor need to run at the same time. `progress` is reported only by one on the calling thread.
  virtual void run(int count, const std::function<void(int)>& work) = 0;
};

/// While one lives, all that this thread asks of einloom runs on the executor, planning included.
class UseExecutor {
 public:
  explicit UseExecutor(Executor& executor);
  ~UseExecutor();
  UseExecutor(const UseExecutor&) = delete;
  UseExecutor& operator=(const UseExecutor&) = delete;

 private:
  Executor* outer_;
};

}  // namespace einloom
