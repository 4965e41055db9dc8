// A gather or a scatter is shared between threads, and has the same bits on any number of them.

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <cstring>
#include <einloom/reference.hpp>

#include "calls.hpp"

using namespace einloom;
using namespace testing;

namespace {

bool same_bits(const Tensor& x, const Tensor& y) {
  return std::memcmp(x.data(), y.data(), x.size() * sizeof(float)) == 0;
}

void check_threads(const Program& program, const std::map<std::string, View>& inputs) {
  const std::vector<Tensor> serial = program.run(inputs, {.threads = 1});
  // TBB otherwise runs no more threads than there are cores.
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, 16);
  for (const int threads : {2, 3, 16}) {
    CAPTURE(threads);
    tbb::task_arena(threads).execute([&] {
      CHECK(std::ranges::equal(program.run(inputs, {.threads = threads}), serial, same_bits));
    });
    SerialExecutor executor(threads);
    int regions = 0;
    executor.before_region = [&] { ++regions; };
    const UseExecutor use(executor);
    CHECK(std::ranges::equal(program.run(inputs), serial, same_bits));
    CHECK(regions > 0);
  }
}

}  // namespace

TEST_CASE("index arrays give the same bits on 1, 2, 3 and 16 threads", "[threads]") {
  const int number = GENERATE(range(0, indexed_call_count));
  const Spread spread = GENERATE(Spread::sorted, Spread::banded, Spread::uniform, Spread::crowded);
  const IndexedCall call = indexed_call(number, spread);
  CAPTURE(call.text, spread);
  std::map<std::string, View> inputs = call.views();
  const Program program = call.program();
  check_threads(program, inputs);
  const Program bound = program.bind({{"k", inputs.at("k")}});
  inputs.erase("k");
  check_threads(bound, inputs);
}

TEST_CASE("their gradients do too", "[threads]") {
  const int number = GENERATE(range(0, indexed_call_count));
  const IndexedCall call = indexed_call(number, Spread::uniform);
  CAPTURE(call.text);
  const Program program = call.program();
  std::vector<std::string> wrt = program.inputs();
  std::erase(wrt, "k");
  const Tensor seed = fractions(program.output_layouts()[0].shape());
  std::map<std::string, View> inputs = call.views();
  inputs.emplace("d_y", seed);
  check_threads(program.gradient("y", wrt), inputs);
}

TEST_CASE("calls that are large enough for threads agree with the reference", "[threads]") {
  const int number = GENERATE(range(0, indexed_call_count));
  const Spread spread = GENERATE(Spread::banded, Spread::crowded);
  IndexedCall call = indexed_call(number, spread);
  // Sums of -1, 0 and 1 are exact in any order.
  for (auto& [name, tensor] : call.tensors) {
    if (name == "k") continue;
    for (float& x : std::span(tensor.data<float>(), tensor.size())) x = std::round(x);
  }
  CAPTURE(call.text, spread);
  const auto expected = elements<float>(reference::run_program(call.text, call.views())[0]);
  CHECK((elements<float>(call.program().run(call.views())[0]) == expected));
}
