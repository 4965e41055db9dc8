// The probes of the machine and of the cost model. docs/machines.md describes them.

#include <CLI/CLI.hpp>
#include <iostream>

#include "api/host.hpp"
#include "core/text.hpp"
#include "machine/profiles.hpp"
#include "model/probes.hpp"
#include "model/replay.hpp"

namespace einloom::bench {
namespace {

/// This CPU's kernels and caches, with the named profile's prices and policies.
detail::Machine host_with(const std::string& name) {
  const detail::Machine& host = detail::host_machine();
  if (name.empty()) return host;
  detail::Machine machine = *std::ranges::find(detail::profiles(), name, &detail::Machine::name);
  machine.kernels = host.kernels;
  machine.caches = host.caches;
  return machine;
}

std::vector<workload::Case> read_workload(const std::string& file,
                                          const std::vector<std::string>& filters) {
  const auto shipped = std::filesystem::path(EINLOOM_WORKLOADS) / (file + ".json");
  const bool is_name = !std::filesystem::is_regular_file(file) && std::filesystem::exists(shipped);
  return workload::select(workload::read(is_name ? shipped.string() : file), filters);
}

void record(const std::vector<std::string>& workloads, int random_cases,
            const std::filesystem::path& folder) {
  std::vector<workload::Case> cases;
  for (const std::string& name : workloads)
    std::ranges::move(read_workload(name, {}), std::back_inserter(cases));
  const detail::Machine& host = detail::host_machine();
  record_timings(cases, random_cases, host,
                 folder / detail::concat(host.name, "-", host.kernels->name, ".json"));
}

bool print_replays(const std::filesystem::path& folder, int worst) {
  const std::vector<std::filesystem::path> files = timing_files(folder);
  if (files.empty()) throw std::runtime_error(folder.string() + " holds no timings");
  bool all_pass = true;
  for (const std::filesystem::path& file : files) {
    const StoredTimings timings = read_timings(json::read_file(file));
    const Replay replayed = replay(timings);
    std::cout << report_of(replayed, timings, worst);
    all_pass = all_pass && replayed.is_within(timings.bound);
  }
  return all_pass;
}

int run_command_line(int argc, char** argv) {
  std::vector<std::string> names;
  for (const detail::Machine& profile : detail::profiles()) names.emplace_back(profile.name);
  std::string profile;
  std::string file;
  std::vector<std::string> filters;
  int cases = 600;
  int alternatives = 8;
  int rounds = 5;
  std::vector<std::string> workloads{"applications", "idioms", "narrow", "pitfalls"};
  int random_cases = 360;
  std::string folder = EINLOOM_TIMINGS;
  int worst = 10;

  CLI::App app("Measures what the planner assumes.", "./dev probe");
  app.require_subcommand(1);
  app.option_defaults()->always_capture_default();
  CLI::App* machine = app.add_subcommand("machine", "Measure this CPU, and print its profile");
  machine->add_option("--cases", cases, "How many random steps to time")
      ->check(CLI::Range(4, 100'000));
  CLI::App* model = app.add_subcommand("model", "Compare predicted with measured times");
  CLI::App* scaling = app.add_subcommand("scaling", "Predict the speed on up to 256 threads");
  for (CLI::App* probe : {model, scaling}) {
    probe->add_option("workload", file, "A workload file, or the name of one in bench/workloads")
        ->required();
    probe->add_option("--filter", filters, "Only cases whose name holds the text; may be repeated")
        ->allow_extra_args(false);
    probe->add_option("--profile", profile, "Plan with this profile's prices and policies")
        ->check(CLI::IsMember(names));
  }
  model->add_option("--alternatives", alternatives, "The most other schemes to time")
      ->check(CLI::Range(1, 100));
  model->add_option("--rounds", rounds, "The least time of this many counts")
      ->check(CLI::Range(1, 1000));
  CLI::App* records = app.add_subcommand("record", "Store this CPU's timings, for the replay");
  records->add_option("--workload", workloads, "Time the cases of these workloads");
  records->add_option("--cases", random_cases, "And this many random steps")
      ->check(CLI::Range(1, 10'000));
  CLI::App* replays = app.add_subcommand("replay", "Judge the planner by the stored timings");
  replays->add_option("--worst", worst, "List this many steps")->check(CLI::Range(0, 100'000));
  for (CLI::App* probe : {records, replays})
    probe->add_option("--folder", folder, "Where timings are kept")->check(CLI::ExistingDirectory);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  if (machine->parsed()) {
    print_profile(detail::host_machine(), cases);
    return 0;
  }
  if (records->parsed()) {
    record(workloads, random_cases, folder);
    return 0;
  }
  if (replays->parsed()) return print_replays(folder, worst) ? 0 : 1;
  const auto selected = read_workload(file, filters);
  if (scaling->parsed()) return print_scaling(selected, host_with(profile)) ? 0 : 1;
  return print_regrets(selected, host_with(profile), alternatives, rounds) ? 0 : 1;
}

}  // namespace
}  // namespace einloom::bench

int main(int argc, char** argv) {
  try {
    return einloom::bench::run_command_line(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "probe: " << error.what() << "\n";
    return 2;
  }
}
