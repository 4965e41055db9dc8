#include "run/threads/thread_limits.hpp"

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cstdlib>
#include <string_view>

#include "core/text.hpp"
#include "platform/limits.hpp"
#include "run/threads/region.hpp"

namespace einloom::detail {
namespace {

std::atomic<int> process_limit = 0;

int read_threads_variable() {
  const char* variable = std::getenv("EINLOOM_THREADS");
  if (variable == nullptr || *variable == '\0') return 0;
  const std::string_view text = variable;
  int count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  if (error != std::errc{} || end != text.end() || count < 1) {
    fail(ErrorKind::argument, "EINLOOM_THREADS is '", text, "', which is no positive integer");
  }
  return count;
}

}  // namespace

int threads_variable() {
  static const int count = read_threads_variable();
  return count;
}

void check_threads(int requested) {
  // So that a later run has nothing to find out, which would allocate.
  [[maybe_unused]] static const int first = thread_cap(0);
  if (requested < 0) thread_cap(requested);
}

int thread_cap(int requested) {
  const int variable = threads_variable();
  if (requested < 0) fail(ErrorKind::argument, "threads is ", requested, ", which is negative");
  if (requested > 0) return requested;
  const int limit = process_limit.load(std::memory_order_relaxed);
  if (limit > 0 || variable > 0) return limit > 0 ? limit : variable;
  static const int quota = container_limits().cpus;
  return std::min(quota, host_thread_limit());
}

void set_process_thread_limit(int limit) { process_limit = limit; }

}  // namespace einloom::detail
