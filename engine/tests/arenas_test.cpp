// Calls from the caller's own tasks and arenas, and the same bits from any number of threads.

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <atomic>
#include <cfenv>
#include <einloom/einloom.hpp>
#include <latch>
#include <mutex>

#include "run/threads/ordering.hpp"
#include "run/threads/region.hpp"
#include "support.hpp"

using namespace einloom;
using testing::elements;
using testing::Values;

namespace {

/// Sums of these depend on their order.
Tensor fractions(const Dims& shape) {
  Tensor tensor = testing::small_numbers(shape, shape.size());
  for (double& value : std::span(tensor.data<double>(), tensor.size())) value = value / 7 + 0.1;
  return tensor;
}

struct Sample {
  const char* equation;
  std::vector<Dims> shapes;
  Options options = {};
};

/// One for each way of sharing work: tiles of each strategy, shared packing, split-K, slices and
/// branches.
const std::vector<Sample> samples{
    {"ik,kj->ij", {{301, 703}, {703, 305}}},
    {"ik,jk->ij", {{901, 503}, {905, 503}}},
    {"i,ij->j", {{301}, {301, 5003}}},
    {"abk,kc->acb", {{500, 130, 7}, {7, 5}}},
    {"ik,k->i", {{3, 700'001}, {700'001}}},
    {"bij,bjk->bik", {{50'001, 3, 3}, {50'001, 3, 3}}},
    {"ij->j", {{300'001, 5}}},
    {"bi,ij,bj->", {{30'001, 32}, {32, 32}, {30'001, 32}}},
    {"ab,ac,ad,bc,bd,cd->", std::vector<Dims>(6, {61, 61}), {.memory_limit = 1 << 20}},
    {"ab,bc,cd,de,ef,fg,gh,ha->", std::vector<Dims>(8, {90, 90})},
};

struct Call {
  explicit Call(const Sample& given) : sample(given) {
    for (const Dims& shape : sample.shapes) tensors.push_back(fractions(shape));
  }

  Values operator()() const {
    const std::vector<View> views(tensors.begin(), tensors.end());
    return elements(einsum(sample.equation, views, sample.options));
  }

  const Sample& sample;
  std::vector<Tensor> tensors;
};

struct WideMachine {
  // TBB otherwise runs no more threads than there are cores.
  tbb::global_control limit{tbb::global_control::max_allowed_parallelism, 128};
};

}  // namespace

TEST_CASE_METHOD(WideMachine, "the bits are the same on 1, 2, 3, 16 and 128 threads", "[arenas]") {
  std::vector<Values> expected;
  for (const int threads : {1, 2, 3, 16, 128}) {
    tbb::task_arena(threads).execute([&] {
      // The engine's parallel regions get that many threads: with fewer, this would never end.
      REQUIRE(detail::available_threads(1000) == threads);
      std::latch all_present(threads);
      detail::run_on_threads(threads, [&](bool) { all_present.arrive_and_wait(); });

      for (std::size_t index = 0; index < samples.size(); ++index) {
        INFO(samples[index].equation << " on " << threads << " threads");
        const Call call(samples[index]);
        if (threads == 1) expected.push_back(call());
        for (int round = 0; round < 3; ++round) CHECK((call() == expected[index]));
      }
    });
  }
}

TEST_CASE_METHOD(WideMachine, "calls may come from a parallel_for, in any arena", "[arenas]") {
  const std::vector<Call> calls(samples.begin(), samples.end());
  std::vector<Values> expected;
  expected.reserve(calls.size());
  for (const Call& call : calls) expected.push_back(call());

  std::atomic<int> right = 0;
  std::mutex mutex;
  tbb::task_arena(GENERATE(1, 3, 8)).execute([&] {
    detail::Ordering region;
    tbb::parallel_for(0, 48, [&](int task) {
      const detail::Ordering within(&region);
      // A thread that took up another of these tasks while it waited would deadlock here.
      std::unique_lock lock(mutex, std::defer_lock);
      if (task % 3 == 0) lock.lock();
      right += calls[task % calls.size()]() == expected[task % calls.size()];
    });
  });
  CHECK(right == 48);
}

TEST_CASE_METHOD(WideMachine, "cancelling the caller's tasks leaves a call whole", "[arenas]") {
  const Call call(samples[0]);
  Values result;
  tbb::task_group_context context;
  const auto cancel_then_call = [&](int) {
    context.cancel_group_execution();
    result = call();
  };
  tbb::task_arena(4).execute([&] { tbb::parallel_for(0, 1, cancel_then_call, context); });
  CHECK((result == call()));
}

TEST_CASE_METHOD(WideMachine, "workers round as the caller does", "[arenas]") {
  const Call call(samples[0]);
  const auto rounded = [&](int mode, int threads) {
    return tbb::task_arena(threads).execute([&] {
      std::fesetround(mode);
      Values values = call();
      std::fesetround(FE_TONEAREST);
      return values;
    });
  };
  CHECK((rounded(FE_TONEAREST, 4) != rounded(FE_UPWARD, 1)));
  CHECK((rounded(FE_UPWARD, 4) == rounded(FE_UPWARD, 1)));
}
