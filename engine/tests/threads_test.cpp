// The thread cap, calls from many threads, progress and cancellation.

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_scheduler_observer.h>

#include <atomic>
#include <einloom/einloom.hpp>
#include <einloom/reference.hpp>
#include <thread>

#include "support.hpp"

using namespace einloom;
using testing::elements;
using testing::small_numbers;
using testing::Values;

namespace {

/// Notes whether a worker ever joins an arena.
class WorkerWatch : public tbb::task_scheduler_observer {
 public:
  explicit WorkerWatch(tbb::task_arena& arena) : tbb::task_scheduler_observer(arena) { observe(); }
  ~WorkerWatch() override { observe(false); }

  void on_scheduler_entry(bool is_worker) override {
    if (is_worker) joined = true;
  }

  std::atomic<bool> joined = false;
};

/// Large enough for threads and for reports of progress.
struct LargeProduct {
  static constexpr int n = 1024;
  Tensor a = small_numbers({n, n});
  Plan plan{"ik,kj", {a.layout(), a.layout()}};

  // TBB otherwise runs no more threads than there are cores.
  tbb::global_control limit{tbb::global_control::max_allowed_parallelism, 8};
  tbb::task_arena arena{8};

  Values run(const RunOptions& options) {
    return arena.execute([&] { return elements(plan.run({a, a}, options)); });
  }

  /// On a busy machine the workers may finish a run before the caller has anything to report.
  void run_until_called_back(RunOptions options) {
    bool called = false;
    options.progress = [&called, callback = options.progress](double share) {
      called = true;
      return callback(share);
    };
    for (int attempt = 0; attempt < 200 && !called; ++attempt) run(options);
  }
};

}  // namespace

TEST_CASE_METHOD(LargeProduct, "workers join the caller's arena unless the cap is 1", "[threads]") {
  const WorkerWatch watch(arena);
  run({.threads = 1});
  CHECK_FALSE(watch.joined);
  // A busy machine may not wake a worker before a run ends.
  for (int attempt = 0; attempt < 200 && !watch.joined; ++attempt) run({.threads = 2});
  CHECK(watch.joined);
}

TEST_CASE_METHOD(LargeProduct, "EINLOOM_THREADS=1 keeps workers out", "[.good_THREADS]") {
  const WorkerWatch watch(arena);
  run({});
  CHECK_FALSE(watch.joined);
}

TEST_CASE_METHOD(LargeProduct, "progress rises, on the calling thread", "[threads]") {
  const int threads = GENERATE(1, 4);
  const std::thread::id caller = std::this_thread::get_id();
  std::atomic<bool> elsewhere = false;
  Values shares;
  const auto record = [&](double share) {
    if (std::this_thread::get_id() == caller) {
      shares.push_back(share);
    } else {
      elsewhere = true;
    }
    return true;
  };
  run_until_called_back({.threads = threads, .progress = record});
  CHECK_FALSE(elsewhere);
  REQUIRE_FALSE(shares.empty());
  CHECK(std::is_sorted(shares.begin(), shares.end()));
  CHECK(shares.front() >= 0);
  CHECK(shares.back() <= 1);
}

TEST_CASE_METHOD(LargeProduct, "a plan survives cancellation and exceptions", "[threads]") {
  const int threads = GENERATE(1, 4);
  const Values expected = run({});
  int calls = 0;
  const auto cancel = [&](double) { return ++calls < 0; };
  CHECK_REFUSED(cancelled, "cancel",
                run_until_called_back({.threads = threads, .progress = cancel}));
  CHECK(calls == 1);
  const auto raise = [](double) -> bool { throw std::domain_error("from the callback"); };
  CHECK_THROWS_AS(run_until_called_back({.threads = threads, .progress = raise}),
                  std::domain_error);
  CHECK((run({.threads = threads}) == expected));
}

TEST_CASE_METHOD(LargeProduct, "the progress callback may itself call einsum", "[threads]") {
  const Tensor b = small_numbers({200, 200}, 2);
  const Values inner = elements(einsum("ki,kj,jl", b, b, b));
  const auto nest = [&](double) { return elements(einsum("ki,kj,jl", b, b, b)) == inner; };
  CHECK((run({.progress = nest}) == run({})));
}

TEST_CASE("log can be cancelled while it sums lost elements again", "[threads]") {
  constexpr std::int64_t side = 256;
  constexpr std::int64_t terms = 1024;
  // The maxima of a and b never meet, so the product of exponentials loses every element.
  std::vector<float> a(side * terms, -1e4F);
  std::vector<float> b = a;
  for (std::int64_t row = 0; row < side; ++row) a[row * terms] = b[row * terms + 1] = 0;
  std::vector<float> c(side * side, 1);
  const auto finished = [&] {
    return std::ranges::count_if(c, [](float x) { return x < 0 && x > -2e4F; });
  };
  CHECK_REFUSED(
      cancelled, "cancel",
      einsum_into("ik,jk->ij", {View(a.data(), {side, terms}), View(b.data(), {side, terms})},
                  MutableView(c.data(), {side, side}), {.semiring = Semiring::log},
                  {.threads = 1, .progress = [&](double) { return finished() == 0; }}));
  CHECK(finished() < side * side / 2);
}

TEST_CASE("threads share a plan and the cache", "[threads]") {
  const Layout square(DType::float64, {12, 12});
  const Plan plan("ab,bc,cd", {square, square, square});
  std::atomic<int> wrong = 0;
  const auto work = [&](int seed) {
    const Tensor a = small_numbers(square.shape(), seed);
    const Values cube = elements(reference::einsum("ab,bc,cd", a, a, a));
    for (int call = 0; call < 500; ++call) {
      const View repeated(a.data<double>(), {call}, {0});
      wrong += elements(plan.run({a, a, a})) != cube;
      wrong += elements(einsum("ab,bc,cd", a, a, a)) != cube;
      wrong += *einsum("i->", repeated).data<double>() != call * *a.data<double>();
    }
  };
  std::vector<std::thread> threads;
  for (const int seed : {1, 2, 3, 4}) threads.emplace_back(work, seed);
  for (std::thread& thread : threads) thread.join();
  CHECK(wrong == 0);
}
