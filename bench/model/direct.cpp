#include "model/direct.hpp"

#include <atomic>
#include <cmath>
#include <thread>
#include <vector>

#include "kernels/dispatch.hpp"
#include "run/threads/region.hpp"
#include "timer.hpp"

namespace einloom::bench {
namespace {

/// Each addition waits for the one before, and so takes a cycle.
void spend_cycles(std::int64_t cycles) {
  std::int64_t sum = 0;
#pragma GCC unroll 16
  for (std::int64_t cycle = 0; cycle < cycles; ++cycle) {
    sum += cycles;
    asm volatile("" : "+r"(sum));
  }
}

/// A core has a whole number of ports, and a busy sibling thread only makes them seem fewer.
double on_whole_ports(double cycles) {
  constexpr double clock_error = 0.1;
  return cycles > 1 ? std::round(cycles) : 1 / std::ceil(1 / cycles - clock_error);
}

double multiply_add_cycles(const detail::KernelSet& kernels, double clock) {
  constexpr std::int64_t rounds = 200'000;
  const double lanes = kernels.vector_bytes / 4.0;
  const double vectors = kernels.spin_float32(rounds) / (2 * lanes);
  return on_whole_ports(least_seconds(25, [&] { kernels.spin_float32(rounds); }) * clock / vectors);
}

/// Of a vector in L1. A fit would blame this price for other waits of small blocks,
/// and then shun the deep tiles that large products need.
double load_cycles(double clock) {
  using Vector = float __attribute__((vector_size(16)));
  constexpr int rounds = 1000;
  static const volatile Vector vectors[64] = {};
  const auto read = [] {
    for (int round = 0; round < rounds; ++round) {
#pragma GCC unroll 64
      for (const volatile Vector& vector : vectors) [[maybe_unused]]
        const Vector value = vector;
    }
  };
  return on_whole_ports(least_seconds(25, read) * clock / (rounds * std::size(vectors)));
}

/// The median time of work that two threads may share, each time after a pause.
double shared_seconds(std::int64_t cycles, std::int64_t pause_cycles) {
  constexpr int tasks = 16;
  std::vector<double> times(41);
  for (double& time : times) {
    spend_cycles(pause_cycles);
    std::atomic<int> next = 0;
    time = seconds_of([&] {
      detail::run_on_threads(2, [&](bool) {
        while (next++ < tasks) spend_cycles(cycles / tasks);
      });
    });
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

/// The least work that two threads finish a tenth sooner than one.
double cycles_worth_sharing(std::int64_t pause_cycles, double clock) {
  constexpr std::int64_t most = 10'000'000;
  std::int64_t cycles = 4000;
  while (cycles < most &&
         shared_seconds(cycles, pause_cycles) * clock > 0.9 * static_cast<double>(cycles))
    cycles += cycles / 4;
  return static_cast<double>(cycles);
}

}  // namespace

double cycles_per_second() {
  constexpr std::int64_t cycles = 1'000'000;
  return cycles / least_seconds(7, [] { spend_cycles(cycles); });
}

void measure_directly(detail::Prices& prices, double clock) {
  // The baseline set has no fused multiply-add, so it counts only where there is no other.
  const auto sets = detail::supported_kernel_sets();
  const detail::KernelSet& narrow = *sets[std::min<std::size_t>(1, sets.size() - 1)];
  prices.multiply_add = multiply_add_cycles(narrow, clock);
  const double passes = multiply_add_cycles(*sets.back(), clock) / prices.multiply_add;
  prices.datapath_bytes = sets.back()->vector_bytes / std::max(1.0, std::round(passes));
  prices.load = load_cycles(clock);

  if (detail::available_threads(2) < 2) return;
  constexpr std::int64_t cycles_to_fall_asleep = 10'000'000;
  prices.joining = cycles_worth_sharing(0, clock);
  prices.waking = cycles_worth_sharing(cycles_to_fall_asleep, clock);
}

}  // namespace einloom::bench
