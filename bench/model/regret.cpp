// ./dev probe model

#include <cmath>
#include <cstdio>

#include "core/text.hpp"
#include "model/alternatives.hpp"
#include "model/direct.hpp"
#include "model/probes.hpp"

namespace einloom::bench {
namespace {

struct Row {
  double predicted_over_measured;
  double regret;
};

Row print_case(const workload::Case& item, const detail::Machine& machine, int alternatives,
               int rounds, double clock) {
  Contest contest(item, machine);
  const double predicted = contest.predicted_cycles() / clock;
  const double measured = contest.seconds({1, rounds})[0];
  const std::vector<detail::Decision> others = contest.other_schemes(alternatives);
  for (const detail::Decision& other : others) contest.enter(other);
  const std::vector<double> seconds = contest.seconds({0, rounds});
  const auto best = std::ranges::min_element(seconds) - seconds.begin();
  const Row row{predicted / measured, seconds[0] / seconds[best]};

  std::string schemes;
  if (const auto& step = contest.main_step()) {
    schemes = describe(step->decision, *step);
    if (best > 0) schemes += " -> " + describe(others[best - 1], *step);
  }
  std::printf("%12.4g %11.4g %6.2f %6.2f  %s\n", 1e3 * predicted, 1e3 * measured,
              row.predicted_over_measured, row.regret, schemes.c_str());
  return row;
}

}  // namespace

bool print_regrets(const std::vector<workload::Case>& cases, const detail::Machine& machine,
                   int alternatives, int rounds) {
  const double clock = cycles_per_second();
  std::printf("The profile %s, %s kernels, %.2f GHz. Times are on one thread, regret on all.\n",
              machine.name, machine.kernels->name, clock / 1e9);
  std::printf("%-32s %12s %11s %6s %6s  %s\n", "case", "predicted ms", "measured ms", "ratio",
              "regret", "scheme -> the best");
  std::vector<Row> rows;
  for (const workload::Case& item : cases) {
    std::printf("%-32s ", workload::printable(item.name).c_str());
    try {
      rows.push_back(print_case(item, machine, alternatives, rounds, clock));
    } catch (const Error& error) {
      std::printf("not run: %s\n", error.what());
    }
    std::fflush(stdout);
  }
  if (rows.empty()) return false;
  double log_error = 0;
  double log_regret = 0;
  for (const Row& row : rows) {
    log_error += std::abs(std::log(row.predicted_over_measured)) / static_cast<double>(rows.size());
    log_regret += std::log(row.regret) / static_cast<double>(rows.size());
  }
  std::printf("%s: predictions are off by a factor of %.2f; regret is %.3f, and %.2f at worst\n",
              detail::counted(rows.size(), "case", "cases").c_str(), std::exp(log_error),
              std::exp(log_regret), std::ranges::max(rows, {}, &Row::regret).regret);
  return rows.size() == cases.size();
}

}  // namespace einloom::bench
