// Races on purpose, to show that ThreadSanitizer sees through oneTBB's threads.

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <atomic>

#include "run/threads/region.hpp"

int main() {
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, 2);
  std::atomic<int> present = 0;
  int unguarded = 0;
  tbb::task_arena(2).execute([&] {
    einloom::detail::run_on_threads(2, [&](bool) {
      present.fetch_add(1, std::memory_order_relaxed);
      while (present.load(std::memory_order_relaxed) < 2) {
      }
      ++unguarded;
    });
  });
  return unguarded > 0 ? 0 : 1;
}
