#include "command.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <filesystem>
#include <iostream>
#include <set>
#include <stdexcept>

#include "core/dtypes.hpp"
#include "core/files/whole_file.hpp"
#include "core/text.hpp"
#include "einloom/einloom.hpp"
#include "ir/problem.hpp"
#include "machine.hpp"
#include "measure.hpp"
#include "report/report.hpp"

namespace einloom::bench {
namespace {

namespace fs = std::filesystem;

/// One case can afford more of the reference than each of a workload's.
constexpr double single_case_budget = 1e8;

struct Settings {
  std::string subject;  ///< A workload's file, or with shapes an equation.
  std::vector<std::string> shapes;
  bool named = false;
  std::vector<std::string> filters;
  std::string dtype;
  std::string markdown;
  std::string json;
  std::string html;
  std::string blas;
  bool times_blas = true;
  bool search = false;
  bool explain = false;
  Method method;
};

void check_report_paths(const Settings& settings) {
  std::set<fs::path> taken;
  for (const std::string& path : {settings.markdown, settings.json, settings.html}) {
    if (path.empty()) continue;
    detail::require_writable(path);
    std::error_code absent;
    if (fs::equivalent(path, settings.subject, absent) ||
        !taken.insert(fs::weakly_canonical(fs::absolute(path))).second)
      throw std::runtime_error(path + " is already the workload or another report");
  }
}

/// So that a report that nobody named replaces none.
std::string unused_report_name() {
  std::string name = "einloom-bench.html";
  for (int number = 2; fs::exists(fs::symlink_status(name)); ++number)
    name = "einloom-bench-" + std::to_string(number) + ".html";
  return name;
}

workload::Case single_case(const Settings& settings) {
  workload::Case item{
      settings.subject, settings.named ? named(settings.subject) : settings.subject, {}};
  item.order = Order::row_major;
  for (const std::string& shape : settings.shapes) {
    item.name += " " + shape;
    item.shapes.push_back(workload::parse_shape(shape));
  }
  detail::bind_problem(item.equation, item.layouts(), {});
  return item;
}

std::vector<workload::Case> cases_of(const Settings& settings) {
  if (!settings.shapes.empty()) return {single_case(settings)};
  std::error_code absent;
  if (!fs::exists(settings.subject, absent) && !settings.subject.ends_with(".json")) {
    throw std::runtime_error("there is no workload file '" + settings.subject +
                             "'; an equation needs a shape for each operand, such as 64x32");
  }
  return workload::read(settings.subject);
}

int run(const Settings& settings) {
  auto cases = workload::select(cases_of(settings), settings.filters);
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

  Method method = settings.method;
  if (settings.times_blas) method.blas = Blas::find(settings.blas, method.threads);
  Results results{.workload = settings.shapes.empty()
                                  ? fs::path(settings.subject).filename().string()
                                  : cases[0].name,
                  .library_version = std::string(version()),
                  .kernel_set = std::string(isa()),
                  .processor = processor_name(),
                  .rounds = method.rounds,
                  .reused_output = method.reuse_output,
                  .one_thread = {},
                  .all_threads = measure_peak(method.threads),
                  .cases = {},
                  .blas = method.blas ? method.blas->file() : ""};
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
  std::cout << detail::counted(results.cases.size(), "case", "cases") << ", " << failed << " failed"
            << std::endl;

  if (!settings.markdown.empty())
    detail::write_whole(settings.markdown, {markdown_report(results)});
  if (!settings.json.empty()) detail::write_whole(settings.json, {json_report(results)});
  if (!settings.html.empty()) {
    detail::write_whole(settings.html, {html_report(results)});
    std::cout << "The report is in " << settings.html << std::endl;
  }
  return failed == 0 ? 0 : 1;
}

int run_command_line(const Command& command, int argc, char** argv) {
  std::vector<std::string> dtypes;
  dtypes.reserve(detail::dtype_count);
  for (int index = 0; index < detail::dtype_count; ++index) {
    dtypes.emplace_back(name_of(static_cast<DType>(index)));
  }
  Settings settings;
  Method& method = settings.method;
  method.threads = 0;

  CLI::App app("Times and checks an equation on given shapes, or the cases of a workload file.",
               command.name);
  app.footer("Examples:\n  " + command.name + " 'ijk,kl->ijl' 64x64x64 64x32\n  " + command.name +
             " mine.json -o report.html");
  app.add_option("subject", settings.subject, "An equation, or a workload file")->required();
  app.add_option("shapes", settings.shapes, "For each operand of an equation: 2x3, 5 or scalar");
  app.add_flag("--named", settings.named, "Labels are words: 'row k, k col -> row col'");
  app.add_option("-o,--html", settings.html, "Write an HTML report with charts to this file");
  CLI::Option* const blas = app.add_option("--blas", settings.blas, "Time this BLAS library");
  app.add_flag("!--no-blas", settings.times_blas, "Do not time a BLAS")->excludes(blas);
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
  if (!settings.shapes.empty() && app.count("--reference-budget") == 0)
    method.reference_budget = single_case_budget;
  if (!command.reports_in_full && settings.blas.empty()) settings.times_blas = false;
  if (command.reports_in_full && (settings.markdown + settings.json + settings.html).empty())
    settings.html = unused_report_name();
  if (method.threads == 0 || method.threads > available_threads()) {
    method.threads = available_threads();
  }
  return run(settings);
}

}  // namespace

int run_command(const Command& command, int argc, char** argv) {
  try {
    return run_command_line(command, argc, argv);
  } catch (const std::exception& error) {
    std::cerr << command.name << ": " << error.what() << "\n";
    return 2;
  }
}

}  // namespace einloom::bench
