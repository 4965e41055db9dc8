#include "run/threads/openmp_executor.hpp"

#include <algorithm>
#include <cstddef>
#include <new>

#include "platform/system.hpp"
#include "platform/threads.hpp"
#include "run/threads/tbb_executor.hpp"

namespace einloom::detail {
namespace {

/// The team of this thread exists because einloom used it first.
thread_local bool has_started_team = false;

}  // namespace

/// A child of `fork` hangs on a team that its parent had, and einloom must not be the reason that
/// there is one. A team that the program started is left alone, with its threadprivate data.
void OpenMpExecutor::end_started_team() {
  constexpr int soft_pause = 1;
  if (has_started_team && find()->pause_ != nullptr && !find()->is_inside_region())
    find()->pause_(soft_pause);
}

OpenMpExecutor* OpenMpExecutor::find(const char* library) {
  static OpenMpExecutor* const found = [library]() -> OpenMpExecutor* {
    const auto look_up = [library]<class Function>(Function*& function, const char* name) {
      function = reinterpret_cast<Function*>(find_symbol(name, library));
      return function != nullptr;
    };
    // Never destroyed, since a call may come from an exit handler.
    alignas(OpenMpExecutor) static std::byte room[sizeof(OpenMpExecutor)];
    auto* const own = new (room) OpenMpExecutor;
    if (!look_up(own->parallel_, "GOMP_parallel") ||
        !look_up(own->max_threads_, "omp_get_max_threads") ||
        !look_up(own->processors_, "omp_get_num_procs") || !look_up(own->level_, "omp_get_level") ||
        !look_up(own->thread_number_, "omp_get_thread_num") ||
        !look_up(own->thread_count_, "omp_get_num_threads"))
      return nullptr;
    look_up(own->pause_, "omp_pause_resource_all");
    at_fork(end_started_team, nullptr, nullptr);
    return own;
  }();
  return found;
}

int OpenMpExecutor::threads() const {
  if (is_inside_region()) return 1;
  // A call's own `threads` may ask for more than the team's size. The runtime ends the process if
  // it cannot start them.
  static const int processors = processors_();
  static const bool has_room = can_start_threads(processors - 1, std::size_t{8} << 20);
  return has_room ? std::min(std::max(team_size(), processors), tbb_limit()) : 1;
}

void OpenMpExecutor::run(int count, const std::function<void(int)>& work) {
  auto join = [&] {
    for (int index = thread_number_(); index < count; index += thread_count_()) work(index);
  };
  thread_local bool is_first = true;
  const int threads_before = is_first ? process_threads() : 0;
  // Never fewer than usual: libgomp ends the threads that a smaller region leaves out.
  parallel_([](void* body) { (*static_cast<decltype(join)*>(body))(); }, &join,
            static_cast<unsigned>(std::max(count, team_size())), 0);
  if (is_first) has_started_team = process_threads() > threads_before;
  is_first = false;
}

}  // namespace einloom::detail
