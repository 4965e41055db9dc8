// ./dev probe machine

#include <cmath>
#include <cstdio>
#include <utility>

#include "model/calibration.hpp"
#include "model/direct.hpp"
#include "model/fit.hpp"
#include "model/probes.hpp"

namespace einloom::bench {
namespace {

using namespace detail;

constexpr int rounds = 3;

/// A price this near its default is left out of the row.
constexpr double noise_share = 0.1;

/// Tries each value of a policy on all threads, and keeps the quickest in geometric mean. The value
/// in place stays unless another is clearly quicker.
template <class Value>
void choose_policy(Machine& machine, Value Policies::* policy, const std::vector<Value>& values,
                   const std::vector<workload::Case>& cases) {
  constexpr double clear_gain = 0.04;
  std::vector<double> gains(values.size());
  for (const workload::Case& item : cases) {
    Contest contest(item, machine);
    for (const Value value : values) {
      Machine other = machine;
      other.policies.*policy = value;
      contest.enter(other);
    }
    const std::vector<double> seconds =
        contest.seconds({.threads = 0, .rounds = rounds + 2, .reads_result = true});
    for (std::size_t index = 0; index < values.size(); ++index)
      gains[index] += std::log(seconds[0] / seconds[index + 1]) / static_cast<double>(cases.size());
  }
  for (const double gain : gains) std::fprintf(stderr, " %.3f", std::exp(gain));
  std::fputs("\n", stderr);
  const auto best = std::ranges::max_element(gains);
  if (*best > clear_gain) machine.policies.*policy = values[best - gains.begin()];
}

/// Each equation on a square float32 matrix "ij" of each size, counted in L3s.
std::vector<workload::Case> matrix_cases(
    const Machine& machine,
    std::initializer_list<std::pair<const char*, std::vector<int>>> equations) {
  std::vector<workload::Case> cases;
  for (const double share : {0.33, 0.45, 0.6, 1.0, 3.0}) {
    const auto side =
        static_cast<std::int64_t>(std::sqrt(share * machine.bytes(Level::l3) / 4)) / 16 * 16;
    for (const auto& [equation, ranks] : equations) {
      cases.push_back({equation, equation, {}, DType::float32, Order::row_major});
      for (const int rank : ranks) cases.back().shapes.emplace_back(std::vector(rank, side));
    }
  }
  return cases;
}

void choose_policies(Machine& machine, int case_count) {
  std::fputs("Speed-up by prefetching into L1, L2:", stderr);
  std::vector<workload::Case> cases;
  for (int seed = 1; seed <= 1 + case_count / 10; ++seed)
    cases.push_back(calibration_case(-seed, machine.bytes(Level::l3) * (seed % 2 == 0 ? 0.25 : 2)));
  choose_policy(machine, &Policies::prefetch_level, {Level::l1, Level::l2}, cases);

  std::fputs("by streaming from 0, 0.7, 1.5, endless L3s:", stderr);
  choose_policy(
      machine, &Policies::stream_from, {0, 0.7, 1.5, endless},
      matrix_cases(machine, {{"i,j->ij", {1, 1}}, {"ij,j->ij", {2, 1}}, {"ij->ji", {2}}}));

  const std::vector passes = matrix_cases(
      machine, {{"ij->", {2}}, {"ij,ij->", {2, 2}}, {"ij,j->i", {2, 1}}, {"ij,ij->ij", {2, 2}}});
  std::fputs("by reading 1, 2, 4, 8 streams:", stderr);
  choose_policy(machine, &Policies::memory_streams, {1, 2, 4, 8}, passes);
  std::fputs("by reading 0, 1024, 2048, 4096, 8192 bytes ahead:", stderr);
  choose_policy(machine, &Policies::read_ahead_bytes, {0, 1024, 2048, 4096, 8192}, passes);
}

/// A case's own decision, its likeliest other schemes, and its tiles for other sizes of cache.
Timings time_case(const workload::Case& item, const Machine& machine, double clock) {
  constexpr int other_schemes = 5;
  Contest contest(item, machine);
  const auto& [number, nest, target, chosen] = *contest.main_step();
  Timings timings{nest, contest.other_schemes(other_schemes), {}};
  for (const Decision& other : contest.other_tiles()) timings.decisions.push_back(other);
  for (const Decision& decision : timings.decisions) contest.enter(decision);
  timings.decisions.insert(timings.decisions.begin(), chosen);
  for (const double seconds : contest.seconds({1, rounds}))
    timings.cycles.push_back(seconds * clock);
  return timings;
}

void print_row(const Machine& machine) {
  std::string name = machine.name;
  std::ranges::replace(name, '-', '_');
  std::printf("constexpr Machine %s{\n    \"%s\", measured,\n    {{", name.c_str(), machine.name);
  for (const Cache& cache : machine.caches)
    std::printf("%s{%g * kib, %d}", &cache == machine.caches.data() ? "" : ", ", cache.bytes / 1024,
                cache.threads);
  std::printf("}},\n    {Level::%s", machine.policies.prefetch_level == Level::l1 ? "l1" : "l2");
  const double share = machine.policies.stream_from;
  share == endless ? std::printf(", endless") : std::printf(", %g", share);
  std::printf(", %d, %d},\n    {", machine.policies.read_ahead_bytes,
              machine.policies.memory_streams);
  const char* separator = "";
  for (const auto& [price, member, is_fitted] : named_prices) {
    if (machine.prices.*member == Prices{}.*member) continue;
    std::printf("%s.%s = %.3g", std::exchange(separator, ",\n     "), price,
                machine.prices.*member);
  }
  std::printf("}};\n");
}

}  // namespace

void print_profile(Machine machine, int cases) {
  const double clock = cycles_per_second();
  std::fprintf(stderr, "%.2f GHz, %s kernels, starting from the profile %s\n", clock / 1e9,
               machine.kernels->name, machine.name);
  const Machine before = machine;
  measure_directly(machine.prices, clock);
  choose_policies(machine, cases);

  // Every fourth step is kept back, to judge the fit by.
  std::vector<Timings> fitted;
  std::vector<Timings> kept_back;
  for (int seed = 1; seed <= cases; ++seed) {
    const workload::Case item = calibration_case(seed, calibration_bytes(seed, machine));
    (seed % 4 == 0 ? kept_back : fitted).push_back(time_case(item, machine, clock));
  }
  machine.prices = fitted_prices(fitted, machine);
  for (const auto& [name, member, is_fitted] : named_prices) {
    double& price = machine.prices.*member;
    if (std::abs(price / Prices{}.*member - 1) < noise_share) price = Prices{}.*member;
  }
  const Accuracy old = accuracy_of(kept_back, before);
  const Accuracy now = accuracy_of(kept_back, machine);
  std::fprintf(stderr, "On %zu steps kept back: error %.2f and regret %.3f, from %.2f and %.3f\n",
               kept_back.size(), now.error, now.regret, old.error, old.regret);
  print_row(machine);
}

}  // namespace einloom::bench
