// Times one large contraction, and checks a slice of its result against the reference engine.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <einloom/einloom.hpp>
#include <einloom/reference.hpp>
#include <limits>
#include <random>

namespace {

// Neither operand is a matrix in memory: the summed axes e and f lie among the others.
constexpr const char* equation = "aebf,dfce->abcd";
constexpr int extent = 36;

/// Small whole numbers, so that every sum is exact and the engines must agree exactly.
einloom::Tensor random_tensor(unsigned seed) {
  einloom::Tensor tensor(einloom::DType::float32, {extent, extent, extent, extent});
  std::minstd_rand random(seed);
  std::generate_n(tensor.data<float>(), tensor.size(),
                  [&] { return static_cast<float>(random() % 9) - 4; });
  return tensor;
}

}  // namespace

int main() {
  const einloom::Tensor x = random_tensor(1);
  const einloom::Tensor y = random_tensor(2);
  const einloom::Plan plan(equation, {x.layout(), y.layout()});
  einloom::Tensor result(plan.output_layout());

  double seconds = std::numeric_limits<double>::infinity();
  for (int round = 0; round < 5; ++round) {
    const auto start = std::chrono::steady_clock::now();
    plan.run({x, y}, result);
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    seconds = std::min(seconds, elapsed.count());
  }

  const einloom::View corner(x.data<float>(), {1, extent, 2, extent}, x.strides());
  const einloom::Tensor expected = einloom::reference::einsum(equation, corner, y);
  const bool agree = std::equal(expected.data<float>(), expected.data<float>() + expected.size(),
                                result.data<float>());

  const double gigaflops = 2e-9 * static_cast<double>(result.size()) * extent * extent;
  const std::string_view isa = einloom::isa();
  std::printf("%s, float32, every axis %d: %.1f ms, %.0f GFLOP/s on %.*s kernels\n", equation,
              extent, 1e3 * seconds, gigaflops / seconds, static_cast<int>(isa.size()), isa.data());
  std::printf("The first %lld elements %s the reference engine.\n",
              static_cast<long long>(expected.size()), agree ? "agree with" : "DIFFER from");
  return agree ? 0 : 1;
}
