#include "run/search_host.hpp"

#include <memory>
#include <thread>

#include "run/threads.hpp"

namespace einloom::detail {

SearchHost search_host(const RunOptions& options) {
  SearchHost host;
  host.for_each = [&options](int count, const std::function<void(int)>& job) {
    std::atomic<int> next = 0;
    run_on_threads(available_threads(std::min(count, thread_cap(options.threads))), [&](bool) {
      for (int index = next++; index < count; index = next++) job(index);
    });
  };
  if (!options.progress) return host;
  host.may_go_on = [&options, caller = std::this_thread::get_id(),
                    going = std::make_shared<std::atomic<bool>>(true)] {
    try {
      if (*going && std::this_thread::get_id() == caller) *going = options.progress(0);
    } catch (...) {
      *going = false;
      throw;
    }
    return going->load();
  };
  return host;
}

}  // namespace einloom::detail
