// Times a planned 8x16x8 float64 product against the loop a user would write. Built with -O2.

#include <algorithm>
#include <array>
#include <cstdint>
#include <exception>
#include <iostream>
#include <numeric>
#include <vector>

#include "einloom/einloom.hpp"
#include "timer.hpp"

namespace {

[[gnu::noinline]] void triple_loop(const double* a, const double* b, double* c, std::int64_t m,
                                   std::int64_t k, std::int64_t n) {
  for (std::int64_t row = 0; row < m; ++row) {
    for (std::int64_t column = 0; column < n; ++column) {
      double sum = 0;
      for (std::int64_t step = 0; step < k; ++step) sum += a[row * k + step] * b[step * n + column];
      c[row * n + column] = sum;
    }
  }
}

int compare() {
  // Volatile, so that the compiler cannot specialise the loop.
  const volatile std::int64_t hidden[] = {8, 16, 8};
  const std::int64_t m = hidden[0];
  const std::int64_t k = hidden[1];
  const std::int64_t n = hidden[2];
  std::vector<double> a(m * k);
  std::vector<double> b(k * n);
  std::vector<double> planned(m * n);
  std::vector<double> looped(m * n);
  std::iota(a.begin(), a.end(), 1);
  std::iota(b.begin(), b.end(), -50);

  const std::array views{einloom::View(a.data(), {m, k}), einloom::View(b.data(), {k, n})};
  const einloom::MutableView out(planned.data(), {m, n});
  const einloom::Plan plan("ik,kj->ij", {views[0].layout(), views[1].layout()});

  // In turns, so that both meet the same changes of load.
  double plan_seconds = 1;
  double loop_seconds = 1;
  for (int turn = 0; turn < 5; ++turn) {
    using einloom::bench::least_seconds;
    plan_seconds = std::min(plan_seconds, least_seconds(3, [&] { plan.run(views, out); }));
    loop_seconds =
        std::min(loop_seconds, least_seconds(3, [&] {
                   triple_loop(a.data(), b.data(), looped.data(), hidden[0], hidden[1], hidden[2]);
                 }));
  }
  if (planned != looped) {
    std::cerr << "einloom-small-call: the two results differ\n";
    return 1;
  }
  std::cout << "8x16x8 float64 on " << einloom::isa() << ": plan " << 1e9 * plan_seconds
            << " ns, triple loop " << 1e9 * loop_seconds << " ns, loop / plan "
            << loop_seconds / plan_seconds << "\n";
  return 0;
}

}  // namespace

int main() {
  try {
    return compare();
  } catch (const std::exception& error) {
    std::cerr << "einloom-small-call: " << error.what() << "\n";
    return 2;
  }
}
