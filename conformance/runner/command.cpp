#include "runner/command.hpp"

#include <algorithm>
#include <iomanip>
#include <iostream>
#include <stdexcept>

#include "core/text.hpp"
#include "einloom/einloom.hpp"
#include "kernels/dispatch.hpp"
#include "runner/check.hpp"

namespace einloom::conformance {
namespace {

using detail::concat;

enum ExitStatus : std::uint8_t { passed = 0, failed = 1, bad_input = 2, skipped = 77 };

constexpr std::string_view usage =
    R"(Runs the cases of each JSON file on the reference and the fast engine. A case with no expected
values compares the two.

  --engine NAME       run only `reference` or only `fast`
  --case NAME         run only the cases of this name
  --require-isa NAME  fail unless this kernel set (baseline, avx2, avx512, neon) is the one in
                      use; EINLOOM_ISA selects it
  --list-results      print a line for each case, with its result
  -h, --help          print this

Exit status: 0 passed, 1 failed, 2 a bad file or option, 77 the CPU lacks the required kernel set.
)";

struct Arguments {
  std::vector<std::string> files;
  std::optional<std::string> engine;
  std::optional<std::string> case_name;
  std::optional<std::string> required_isa;
  bool list_results = false;
  bool help = false;
  std::vector<std::string> for_catch;
};

[[noreturn]] void refuse(const std::string& message) {
  throw std::invalid_argument(message + "; see --help");
}

Arguments parse_arguments(const Command& command, const std::vector<std::string>& words) {
  Arguments arguments;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const auto value = [&](std::initializer_list<std::string_view> choices) {
      const std::string& option = *word;
      if (++word == words.end()) refuse(option + " needs a value");
      if (choices.size() > 0 && std::count(choices.begin(), choices.end(), *word) == 0) {
        refuse(concat(option, " cannot be '", *word, "'"));
      }
      return *word;
    };
    if (*word == "--" && command.run_with_catch) {
      arguments.for_catch.assign(word + 1, words.end());
      break;
    }
    if (*word == "--engine") {
      arguments.engine = value({"reference", "fast"});
    } else if (*word == "--case") {
      arguments.case_name = value({});
    } else if (*word == "--require-isa") {
      arguments.required_isa = value({"baseline", "avx2", "avx512", "neon"});
    } else if (*word == "--list-results") {
      arguments.list_results = true;
    } else if (*word == "--help" || *word == "-h") {
      arguments.help = true;
    } else if (word->starts_with('-')) {
      refuse("unknown option " + *word);
    } else {
      arguments.files.push_back(*word);
    }
  }
  if (arguments.files.empty() && command.own_files && !arguments.help)
    arguments.files = command.own_files();
  return arguments;
}

std::vector<Case> load_cases(const Arguments& arguments) {
  if (arguments.files.empty()) refuse("no case file was given");
  std::vector<Case> cases;
  for (const std::string& file : arguments.files) {
    for (Case& test : read_cases(json::read_file(file))) {
      if (arguments.case_name.value_or(test.name) != test.name) continue;
      if (test.is_retired) {
        std::cerr
            << test.place << ": case \"" << test.name
            << "\" is not run: it expects the refusal of a notation that a later version takes\n";
      }
      cases.push_back(std::move(test));
    }
  }
  if (cases.empty()) refuse("no case is named '" + *arguments.case_name + "'");
  return cases;
}

bool list_results(const Suite& suite) {
  std::size_t name_width = 0;
  std::size_t equation_width = 0;
  for (const Case& test : suite.cases) {
    name_width = std::max(name_width, test.name.size());
    equation_width = std::max(equation_width, to_text(test.equations.front()).size());
  }
  std::vector<std::string> failures;
  for (const Case& test : suite.cases) {
    std::cout << std::left << std::setw(static_cast<int>(name_width + 2)) << test.name
              << std::setw(static_cast<int>(equation_width + 2)) << to_text(test.equations.front());
    std::string summary;
    for (const Engine& engine : suite.engines) {
      if (!applies(test, engine)) {
        std::cout << engine.name << " not run  ";
        continue;
      }
      const Verdict verdict = check(test, engine);
      std::cout << engine.name << (verdict.failures.empty() ? " ok  " : " FAILED  ");
      failures.insert(failures.end(), verdict.failures.begin(), verdict.failures.end());
      summary = verdict.summary;
    }
    std::cout << summary << std::endl;
  }
  for (const std::string& failure : failures) std::cout << failure << '\n';
  return failures.empty();
}

bool report_failures(const Suite& suite) {
  std::size_t failed_cases = 0;
  std::size_t cases_run = 0;
  for (const Case& test : suite.cases) {
    bool has_failed = false;
    for (const Engine& engine : suite.engines) {
      if (!applies(test, engine)) continue;
      for (const std::string& failure : check(test, engine).failures) {
        std::cout << failure << std::endl;
        has_failed = true;
      }
    }
    failed_cases += has_failed ? 1 : 0;
    const auto takes_it = [&](const Engine& engine) { return applies(test, engine); };
    cases_run += std::ranges::any_of(suite.engines, takes_it) ? 1 : 0;
  }
  std::cout << detail::counted(cases_run, "case", "cases") << ", " << failed_cases << " failed";
  if (cases_run < suite.cases.size())
    std::cout << ", and " << suite.cases.size() - cases_run << " not run";
  std::cout << '\n';
  return failed_cases == 0;
}

bool cpu_has(std::string_view kernel_set) {
  const auto sets = detail::supported_kernel_sets();
  return std::any_of(sets.begin(), sets.end(), [&](auto* set) { return set->name == kernel_set; });
}

ExitStatus run(const Command& command, const Arguments& arguments) {
  if (arguments.help) {
    std::cout << "Usage: " << command.name << " [OPTIONS] "
              << (command.own_files ? "[FILE...]" : "FILE...")
              << (command.run_with_catch ? " [-- CATCH2 OPTIONS]\n\n" : "\n\n")
              << (command.own_files ? "With no file, it runs einloom's own suite.\n" : "") << usage;
    return passed;
  }
  Suite suite{load_cases(arguments), {}};
  if (arguments.engine != "fast") suite.engines.push_back(reference_engine());
  if (const auto& required = arguments.required_isa) {
    if (!cpu_has(*required)) {
      std::cout << "Skipped: this CPU lacks " << *required << '\n';
      return skipped;
    }
    if (isa() != *required) {
      std::cout << "The kernel set in use is " << isa() << ", not " << *required << '\n';
      return failed;
    }
  }
  if (arguments.engine != "reference") suite.engines.push_back(fast_engine());

  if (arguments.list_results) return list_results(suite) ? passed : failed;
  // Catch2's own reporters may need standard output to themselves.
  for (const Engine& engine : suite.engines) {
    const auto count = std::count_if(suite.cases.begin(), suite.cases.end(),
                                     [&](const Case& test) { return applies(test, engine); });
    std::cerr << "Running " << count << " of " << suite.cases.size() << " cases on " << engine.name
              << '\n';
  }
  if (!command.run_with_catch) return report_failures(suite) ? passed : failed;
  return command.run_with_catch(suite, arguments.for_catch) ? passed : failed;
}

}  // namespace

int run_command(const Command& command, const std::vector<std::string>& words) {
  try {
    return run(command, parse_arguments(command, words));
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return bad_input;
  }
}

}  // namespace einloom::conformance
