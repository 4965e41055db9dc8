#include "run/threads/search_host.hpp"

#include <chrono>
#include <memory>
#include <thread>

#include "core/text.hpp"
#include "run/threads/region.hpp"
#include "run/threads/thread_limits.hpp"

namespace einloom::detail {
namespace {

using Clock = std::chrono::steady_clock;

/// Calls back on the caller's thread now and then. Once that cancels or throws, all threads throw.
class Watch {
 public:
  explicit Watch(const std::function<bool(double)>& progress) : progress_(progress) {}

  void poll() {
    if (has_failed_) std::rethrow_exception(failure_);
    if (std::this_thread::get_id() != caller_ || Clock::now() < next_call_) return;
    try {
      if (!progress_(0)) fail(ErrorKind::cancelled, "the einsum was cancelled");
    } catch (...) {
      failure_ = std::current_exception();
      has_failed_ = true;
      throw;
    }
    next_call_ = Clock::now() + time_between_polls;
  }

 private:
  const std::function<bool(double)>& progress_;
  std::thread::id caller_ = std::this_thread::get_id();
  Clock::time_point next_call_ = Clock::now() + time_between_polls;
  std::atomic<bool> has_failed_ = false;
  std::exception_ptr failure_;
};

}  // namespace

SearchHost search_host(const RunOptions& options) {
  SearchHost host;
  if (options.progress)
    host.poll = [watch = std::make_shared<Watch>(options.progress)] { watch->poll(); };
  host.for_each = [&options, poll = host.poll](int count, const std::function<void(int)>& job) {
    std::atomic<int> next = 0;
    const auto work = [&](bool) {
      for (int index = next++; index < count; index = next++) job(index);
    };
    run_on_threads(available_threads(std::min(count, thread_cap(options.threads))), work, poll);
  };
  return host;
}

}  // namespace einloom::detail
