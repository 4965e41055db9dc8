#include <CLI/CLI.hpp>
#include <iostream>
#include <optional>

#include "block_sparse/trial.hpp"
#include "broken_tail.hpp"
#include "checker.hpp"
#include "core/text.hpp"
#include "kernels/dispatch.hpp"
#include "machine/profiles.hpp"
#include "oracle/expectation.hpp"
#include "portable_kernels.hpp"
#include "workload/workload.hpp"

namespace einloom::differential {
namespace {

using detail::concat;

/// Among this many random cases, some must be shared out between threads, and every input format be
/// used.
constexpr std::int64_t cases_sure_to_use_threads = 200;

/// Beyond these, so many random programs with formulas would pass on too little evidence.
constexpr double max_waived_share = 0.08;
constexpr double min_gradient_share = 0.4;

struct Settings {
  std::uint64_t first_seed = 1;
  std::int64_t cases = 1000;
  std::int64_t max_failures = 1;
  std::string workload;
  std::vector<std::string> filters;
  double max_terms = 1e8;
  std::vector<std::string> kernel_sets;
  bool programs = false;
  bool formulas = false;
  bool subscripts = false;
  bool blocks = false;
  bool narrow = false;
  bool break_tail = false;
  bool verbose = false;
};

std::vector<const detail::KernelSet*> all_kernel_sets() {
  const auto supported = detail::supported_kernel_sets();
  std::vector sets(supported.begin(), supported.end());
  for (const detail::KernelSet& set : portable_kernels()) sets.push_back(&set);
  return sets;
}

std::vector<const detail::KernelSet*> chosen_kernel_sets(const Settings& settings) {
  if (settings.break_tail) return {&kernels_with_broken_tail()};
  std::vector<const detail::KernelSet*> sets;
  for (const detail::KernelSet* set : all_kernel_sets()) {
    const auto& names = settings.kernel_sets;
    // On wide dtypes a portable set is the baseline.
    const bool is_usual = !std::string_view(set->name).starts_with("portable") || settings.narrow ||
                          settings.programs || settings.formulas || settings.subscripts;
    if (names.empty() ? is_usual : std::count(names.begin(), names.end(), set->name) > 0)
      sets.push_back(set);
  }
  return sets;
}

bool is_enough(const Checker::Coverage& coverage) {
  const double waived = coverage.waived / std::max<double>(coverage.outputs, 1);
  std::cout << 100 * waived << "% of an output's elements were waived on average, and "
            << coverage.gradients << " gradients were checked" << std::endl;
  if (coverage.programs < cases_sure_to_use_threads) return true;
  const bool has_gradients = static_cast<double>(coverage.gradients) >=
                             min_gradient_share * static_cast<double>(coverage.programs);
  if (waived > max_waived_share) std::cout << "FAILED: too many elements were waived" << std::endl;
  if (!has_gradients) std::cout << "FAILED: too few gradients were checked" << std::endl;
  return waived <= max_waived_share && has_gradients;
}

bool takes_all_paths(const Checker::Coverage& coverage) {
  std::cout << coverage.stray_indices << " indices were out of range";
  for (const auto& [name, count] : coverage.paths) std::cout << "; " << name << ": " << count;
  std::cout << std::endl;
  const auto is_taken = [](const auto& path) { return path.second > 0; };
  if (coverage.stray_indices > 0 && !coverage.paths.empty() &&
      std::ranges::all_of(coverage.paths, is_taken))
    return true;
  std::cout << "FAILED: some path was never taken" << std::endl;
  return false;
}

int run_on_blocks(const Settings& settings) {
  const auto kernel_sets = chosen_kernel_sets(settings);
  std::map<std::string, std::int64_t> paths;
  std::int64_t checked = 0;
  std::int64_t failed = 0;
  for (; checked < settings.cases && failed < settings.max_failures; ++checked) {
    if (settings.verbose) std::cout << "seed " << settings.first_seed + checked << std::endl;
    const auto report = fault_in_blocks(settings.first_seed + checked, kernel_sets, paths);
    if (report) std::cout << *report << std::endl;
    failed += report ? 1 : 0;
  }
  paths["several threads"] = workers_joined_wide_arena() ? 1 : 0;
  std::cout << checked << " cases, " << failed << " failed";
  for (const auto& [name, count] : paths) std::cout << "; " << name << ": " << count;
  std::cout << std::endl;
  if (checked < cases_sure_to_use_threads ||
      std::ranges::all_of(paths, [](const auto& path) { return path.second > 0; }))
    return failed == 0 ? 0 : 1;
  std::cout << "FAILED: some path was never taken" << std::endl;
  return 1;
}

int run(const Settings& settings) {
  if (settings.blocks) return run_on_blocks(settings);
  const auto kernel_sets = chosen_kernel_sets(settings);
  Checker checker(kernel_sets);
  std::int64_t checked = 0;
  std::int64_t failed = 0;
  std::int64_t skipped = 0;
  const auto count = [&](const std::optional<std::string>& report) {
    ++checked;
    if (!report) return;
    std::cout << *report << std::endl;
    ++failed;
  };
  const auto check = [&](const Call& call, std::uint64_t seed, const std::string& title) {
    if (settings.verbose) std::cout << title << "\n" << describe(call) << std::flush;
    count(checker.fault_in(call, seed, title));
  };

  if (settings.workload.empty()) {
    const char* mode = settings.narrow       ? "--narrow "
                       : settings.programs   ? "--programs "
                       : settings.formulas   ? "--formulas "
                       : settings.subscripts ? "--subscripts "
                                             : "";
    for (auto seed = settings.first_seed;
         checked < settings.cases && failed < settings.max_failures; ++seed) {
      const std::string title = concat("seed ", seed, " (replay with ", mode, "--seed ", seed, ")");
      if (settings.programs || settings.formulas || settings.subscripts) {
        const Notation notation = settings.programs   ? Notation::products
                                  : settings.formulas ? Notation::formulas
                                                      : Notation::subscripts;
        count(checker.fault_in_program(seed, notation, title));
      } else {
        check(settings.narrow ? random_narrow_call(seed) : random_call(seed), seed, title);
      }
    }
  } else {
    for (const auto& item : workload::select(workload::read(settings.workload), settings.filters)) {
      const Call call{item.equation, item.layouts(), item.options()};
      const auto problem = detail::bind_problem(call.equation, call.operands, call.options);
      const std::string title = "case " + workload::printable(item.name);
      if (oracle::all_terms(problem) > settings.max_terms) {
        std::cout << "skipped " << title << ": more terms than --max-terms\n";
        ++skipped;
      } else if (failed < settings.max_failures) {
        check(call, settings.first_seed, title);
      }
    }
  }

  std::cout << checked << " cases, " << failed << " failed, " << skipped << " skipped; "
            << checker.plans_checked() << " plans agreed with the reference on";
  for (const detail::KernelSet* set : kernel_sets) std::cout << " " << set->name;
  std::cout << ", planned for";
  for (const detail::Machine& profile : detail::profiles()) std::cout << " " << profile.name;
  std::cout << std::endl;
  if (settings.workload.empty() && checked >= cases_sure_to_use_threads && !checker.ran_threads()) {
    std::cout << "FAILED: no case ran on more than one thread" << std::endl;
    return 1;
  }
  if (settings.narrow && checked >= cases_sure_to_use_threads) {
    if (const std::string unused = checker.unused_formats(); !unused.empty()) {
      std::cout << "FAILED: no plan had" << unused << std::endl;
      return 1;
    }
  }
  if ((settings.formulas || settings.subscripts) && !is_enough(checker.coverage())) return 1;
  if (settings.subscripts && checked >= cases_sure_to_use_threads &&
      !takes_all_paths(checker.coverage()))
    return 1;
  return failed == 0 && checked > 0 ? 0 : 1;
}

int run_command_line(int argc, char** argv) {
  Settings settings;
  std::vector<std::string> supported;
  for (const detail::KernelSet* set : all_kernel_sets()) {
    supported.emplace_back(set->name);
  }

  CLI::App app("Compares the fast engine with the reference on random calls or a workload file.");
  auto* seed = app.add_option("--seed", settings.first_seed, "Replay this seed alone")
                   ->envname("EINLOOM_DIFFERENTIAL_SEED");
  app.add_option("--first-seed", settings.first_seed, "Start from this seed")
      ->capture_default_str()
      ->excludes(seed);
  app.add_option("--cases", settings.cases, "How many seeds to run")
      ->envname("EINLOOM_DIFFERENTIAL_CASES")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  app.add_option("--max-failures", settings.max_failures, "Stop after this many failures")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  auto* isa = app.add_option("--isa", settings.kernel_sets, "Kernel sets; by default all of them")
                  ->check(CLI::IsMember(supported));
  auto* file = app.add_option("--workload", settings.workload, "Check this file's cases instead")
                   ->check(CLI::ExistingFile);
  app.add_option("--filter", settings.filters, "Only cases whose name holds one of these")
      ->needs(file);
  app.add_option("--max-terms", settings.max_terms, "Skip cases with more terms than this")
      ->check(CLI::PositiveNumber)
      ->capture_default_str()
      ->needs(file);
  auto* programs =
      app.add_flag("--programs", settings.programs, "Check random programs, not einsums")
          ->excludes(file);
  auto* formulas =
      app.add_flag("--formulas", settings.formulas, "Check random programs with formulas")
          ->excludes(file, programs);
  auto* subscripts = app.add_flag("--subscripts", settings.subscripts,
                                  "Check random programs with index arrays and shifts")
                         ->excludes(file, programs, formulas);
  auto* blocks =
      app.add_flag("--blocks", settings.blocks, "Check einsums and programs on block tensors")
          ->excludes(file, programs, formulas, subscripts);
  app.add_flag("--narrow", settings.narrow, "Check einsums of 8-bit and 16-bit dtypes")
      ->excludes(file, programs, formulas, subscripts, blocks);
  app.add_flag("--break-tail", settings.break_tail, "Plant a fault in the kernels; must fail")
      ->excludes(isa);
  app.add_flag("--verbose", settings.verbose, "Print each case before it runs");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  if (seed->count() > 0) settings.cases = 1;
  return run(settings);
}

}  // namespace
}  // namespace einloom::differential

int main(int argc, char** argv) {
  try {
    return einloom::differential::run_command_line(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "einloom-differential: " << error.what() << "\n";
    return 2;
  }
}
