#include "run/threads/region.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <exception>
#include <thread>
#include <utility>

#include "platform/float_flags.hpp"
#include "platform/system.hpp"
#include "run/threads/openmp_executor.hpp"
#include "run/threads/tbb_executor.hpp"

namespace einloom::detail {
namespace {

/// Neither oneTBB's threads nor OpenMP's survive `fork`, and using them there can hang.
std::atomic<bool> is_forked_child = false;
[[maybe_unused]] const bool fork_handler =
    at_fork(nullptr, nullptr, [] { is_forked_child = true; });

constinit std::atomic<bool> may_use_openmp = true;
constinit thread_local Executor* given_executor = nullptr;

/// By design: each pool's threads look for more work for longer than this before they sleep.
constexpr std::chrono::microseconds spinning_time{50};
constexpr std::chrono::microseconds openmp_spinning_time{2000};
thread_local std::chrono::steady_clock::time_point last_burst_end;

/// Null unless this thread's work goes to OpenMP.
OpenMpExecutor* openmp_in_use() {
  if (given_executor != nullptr) return dynamic_cast<OpenMpExecutor*>(given_executor);
  if (!may_use_openmp.load(std::memory_order_relaxed)) return nullptr;
  OpenMpExecutor* const openmp = OpenMpExecutor::find();
  return openmp != nullptr && (openmp->is_inside_region() || !is_in_arena()) ? openmp : nullptr;
}

Executor& current_executor() {
  if (given_executor != nullptr) return *given_executor;
  Executor* const openmp = openmp_in_use();
  return openmp != nullptr ? *openmp : tbb_executor();
}

/// A pool that the program hands in there is its own to vouch for.
bool is_serial() {
  return is_forked_child && (given_executor == nullptr || openmp_in_use() != nullptr);
}

/// What the calls of one region share.
class Region {
 public:
  Region(const std::function<void(bool)>& work, const std::function<void()>& poll)
      : work_(work), poll_(poll) {}

  void take_part() noexcept {
    const bool is_caller = std::this_thread::get_id() == caller_;
    const FloatState own = float_state();
    set_float_state(callers_);
    ++busy_;
    guarded([&] { work_(is_caller); });
    flags_ |= raised_flags(carried_flags);
    --busy_;
    set_float_state(own);
    guarded([&] {
      for (; is_caller && poll_ && busy_ > 0; std::this_thread::yield()) poll_();
    });
  }

  void finish() const {
    if (flags_ != 0) raise_flags(flags_);
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  static constexpr unsigned carried_flags = range_flags | invalid_flag;

  template <class Call>
  void guarded(const Call& call) noexcept {
    try {
      call();
    } catch (...) {
      if (!has_failed_.exchange(true)) failure_ = std::current_exception();
    }
  }

  const std::function<void(bool)>& work_;
  const std::function<void()>& poll_;
  std::thread::id caller_ = std::this_thread::get_id();
  FloatState callers_ = float_state();
  std::atomic<unsigned> flags_ = 0;
  std::atomic<int> busy_ = 0;
  std::atomic<bool> has_failed_ = false;
  std::exception_ptr failure_;
};

}  // namespace

void keep_off_openmp() { may_use_openmp = false; }

int host_thread_limit() {
  if (const OpenMpExecutor* openmp = openmp_in_use()) return openmp->team_size();
  // It lists a count for each level of nesting. It is OpenMP's to refuse, not ours.
  static const char* const variable = std::getenv("OMP_NUM_THREADS");
  static const long count = variable != nullptr ? std::strtol(variable, nullptr, 10) : 0;
  return given_executor == nullptr && count > 0 && count < INT32_MAX ? static_cast<int>(count)
                                                                     : INT32_MAX;
}

int available_threads(int cap) {
  return cap <= 1 || is_serial() ? 1 : std::clamp(current_executor().threads(), 1, cap);
}

int allowed_threads() {
  if (is_serial()) return 1;
  const Executor& executor = current_executor();
  return &executor == &tbb_executor() ? arena_threads() : executor.threads();
}

Burst::Burst()
    : follows_closely_(std::chrono::steady_clock::now() - last_burst_end <
                       (openmp_in_use() != nullptr ? openmp_spinning_time : spinning_time)) {}

Burst::~Burst() { last_burst_end = std::chrono::steady_clock::now(); }

void run_on_threads(int count, const std::function<void(bool)>& work,
                    const std::function<void()>& poll) {
  if (count == 1) {
    work(true);
    return;
  }
  Region region(work, poll);
  current_executor().run(count, [&region](int) { region.take_part(); });
  region.finish();
}

}  // namespace einloom::detail

namespace einloom {

UseExecutor::UseExecutor(Executor& executor)
    : outer_(std::exchange(detail::given_executor, &executor)) {}

UseExecutor::~UseExecutor() { detail::given_executor = outer_; }

}  // namespace einloom
