// A program that uses OpenMP. Each case has a process of its own, since threads outlast it.

#include <omp.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <cstdio>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "einloom/einloom.hpp"
#include "platform/threads.hpp"
#include "run/threads/region.hpp"
#include "run/threads/thread_limits.hpp"

namespace {

using einloom::detail::process_threads;

bool multiplies(int threads = 0) {
  constexpr int size = 300;
  const std::vector<double> ones(std::size_t{size} * size, 1);
  const einloom::View matrix(ones.data(), {size, size});
  const einloom::Tensor square =
      einloom::einsum("ij,jk->ik", {matrix, matrix}, {}, {.threads = threads});
  return std::ranges::count(std::span(square.data<double>(), ones.size()), size) ==
         std::ssize(ones);
}

/// The threads that a region of einloom's finds in OpenMP's team.
int team_members() {
  std::mutex mutex;
  std::set<int> members;
  const int count = einloom::detail::available_threads(einloom::detail::thread_cap(0));
  einloom::detail::run_on_threads(count, [&](bool) {
    const std::lock_guard lock(mutex);
    if (omp_get_level() > 0) members.insert(omp_get_thread_num());
  });
  return static_cast<int>(members.size());
}

int own_team_size() {
  int count = 0;
#pragma omp parallel reduction(+ : count)
  ++count;
  return count;
}

bool uses_the_team() {
  for (const int size : {3, 70, 2}) {
    omp_set_num_threads(size);
    if (own_team_size() != size || team_members() != size || !multiplies()) return false;
    if (size > 2 && process_threads() != size) return false;
  }
  return true;
}

bool obeys_one_thread() {
  omp_set_num_threads(1);
  return multiplies() && process_threads() == 1;
}

bool stays_inside_a_region() {
  omp_set_max_active_levels(4);
  omp_set_num_threads(3);
  bool is_right = true;
#pragma omp parallel reduction(&& : is_right)
  is_right = multiplies(2) && einloom::detail::available_threads(2) == 1;
  return is_right && process_threads() == 3;
}

bool stays_in_an_arena() {
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, 4);
  return tbb::task_arena(4).execute([] {
    return einloom::detail::available_threads(einloom::detail::thread_cap(0)) == 4 &&
           team_members() == 0 && multiplies();
  });
}

bool leaves_the_teams_modes() {
  omp_set_num_threads(3);
  own_team_size();
  std::fesetround(FE_UPWARD);
  const volatile float tiny = 1e-30F;
  std::atomic<int> rounding_up = 0;
  einloom::detail::run_on_threads(3, [&](bool) { rounding_up += 1 + tiny > 1 ? 1 : 0; });
  std::fesetround(FE_TONEAREST);
#pragma omp parallel
  rounding_up += 1 + tiny > 1 ? 10 : 0;
  return rounding_up == 3;
}

bool lets_a_child_start_its_own_team() {
  omp_set_num_threads(3);
  if (team_members() != 3) return false;
  if (fork() == 0) {
    alarm(20);
    _exit(own_team_size() == 3 && multiplies() ? 0 : 1);
  }
  int status = 1;
  wait(&status);
  return status == 0 && team_members() == 3;
}

}  // namespace

int main(int count, char** arguments) {
  const std::map<std::string, std::function<bool()>> cases{
      {"team", uses_the_team},           {"one_thread", obeys_one_thread},
      {"region", stays_inside_a_region}, {"arena", stays_in_an_arena},
      {"modes", leaves_the_teams_modes}, {"fork", lets_a_child_start_its_own_team}};
  if (count == 2 && cases.contains(arguments[1]) && cases.at(arguments[1])()) return 0;
  std::puts("the case failed, or there is no such case");
  return 1;
}
