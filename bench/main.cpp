#include <CLI/CLI.hpp>
#include <algorithm>
#include <filesystem>
#include <iostream>
#include <set>
#include <stdexcept>

#include "core/dtypes.hpp"
#include "einloom/einloom.hpp"
#include "machine.hpp"
#include "measure.hpp"
#include "report/report.hpp"
#include "core/files/whole_file.hpp"

namespace einloom::bench {
namespace {

namespace fs = std::filesystem;

struct Settings {
  std::string workload;
  std::vector<std::string> filters;
  std::string dtype;
  std::string markdown;
  std::string json;
  bool search = false;
  bool explain = false;
  Method method;
};

void check_report_paths(const Settings& settings) {
  std::set<fs::path> taken;
  for (const std::string& path : {settings.markdown, settings.json}) {
    if (path.empty()) continue;
    detail::require_writable(path);
    const bool is_workload = fs::exists(path) && fs::equivalent(path, settings.workload);
    if (is_workload || !taken.insert(fs::weakly_canonical(fs::absolute(path))).second) {
      throw std::runtime_error(path + " is already the workload or the other report");
    }
  }
}

int run(const Settings& settings) {
  auto cases = workload::select(workload::read(settings.workload), settings.filters);
  check_report_paths(settings);
  std::size_t name_width = 0;
  for (workload::Case& item : cases) {
    if (!settings.dtype.empty()) {
      item.dtype = *detail::dtype_named(settings.dtype);
      item.result_dtype.reset();
    }
    if (settings.search) item.path.reset();
    name_width = std::max(name_width, item.name.size());
  }

  const Method& method = settings.method;
  Results results{.workload = fs::path(settings.workload).filename().string(),
                  .library_version = std::string(version()),
                  .kernel_set = std::string(isa()),
                  .processor = processor_name(),
                  .rounds = method.rounds,
                  .reused_output = method.reuse_output,
                  .one_thread = {},
                  .all_threads = measure_peak(method.threads),
                  .cases = {}};
  if (method.time_one_thread) {
    results.one_thread = method.threads == 1 ? results.all_threads : measure_peak(1);
  }
  std::cout << terminal_heading(results, name_width) << std::flush;

  int failed = 0;
  for (const workload::Case& item : cases) {
    if (item.result_dtype) {
      std::cout << workload::printable(item.name)
                << ": skipped, since the checks here cannot follow a result_dtype" << std::endl;
      continue;
    }
    const Measurement measurement = measure(item, method);
    std::cout << terminal_line(results, measurement.result, name_width) << std::flush;
    if (settings.explain) std::cout << measurement.explanation << std::endl;
    failed += measurement.result.fault ? 1 : 0;
    results.cases.push_back(measurement.result);
  }
  std::cout << results.cases.size() << " cases, " << failed << " failed" << std::endl;

  if (!settings.markdown.empty())
    detail::write_whole(settings.markdown, {markdown_report(results)});
  if (!settings.json.empty()) detail::write_whole(settings.json, {json_report(results)});
  return failed == 0 ? 0 : 1;
}

int run_command_line(int argc, char** argv) {
  std::vector<std::string> dtypes;
  dtypes.reserve(detail::dtype_count);
  for (int index = 0; index < detail::dtype_count; ++index) {
    dtypes.emplace_back(name_of(static_cast<DType>(index)));
  }
  Settings settings;
  Method& method = settings.method;
  method.threads = 0;

  CLI::App app("Times and checks the cases of a workload file.");
  app.add_option("workload", settings.workload, "The workload file")->required();
  app.add_option("--filter", settings.filters, "Only cases whose name holds this; may be repeated")
      ->allow_extra_args(false);
  app.add_option("--dtype", settings.dtype, "Run every case in this dtype")
      ->check(CLI::IsMember(dtypes));
  app.add_option("--rounds", method.rounds, "The least time of this many counts")
      ->check(CLI::Range(1, 1'000'000))
      ->capture_default_str();
  app.add_option("--threads", method.threads, "A cap on threads; 0 is none")
      ->envname("EINLOOM_THREADS")
      ->check(CLI::Range(0, 1'000'000));
  app.add_option("--markdown", settings.markdown, "Write a Markdown report to this file");
  app.add_option("--json", settings.json, "Write a JSON report to this file");
  app.add_flag("--explain", settings.explain, "Print each plan");
  app.add_flag("--search", settings.search, "Search for an order even where the file gives a path");
  app.add_flag("--reuse-output", method.reuse_output, "Write to one output instead of allocating");
  app.add_flag("!--no-reference", method.time_reference, "Do not time the reference engine");
  app.add_flag("!--no-one-thread", method.time_one_thread, "Do not time one thread");
  app.add_option("--reference-budget", method.reference_budget,
                 "The most terms x operands for the reference, in timing and in checks")
      ->check(CLI::Range(1.0, 1e15))
      ->capture_default_str();
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  if (method.threads == 0 || method.threads > available_threads()) {
    method.threads = available_threads();
  }
  return run(settings);
}

}  // namespace
}  // namespace einloom::bench

int main(int argc, char** argv) {
  try {
    return einloom::bench::run_command_line(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "einloom-bench: " << error.what() << "\n";
    return 2;
  }
}
