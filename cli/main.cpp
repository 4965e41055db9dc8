#include <CLI/CLI.hpp>
#include <charconv>
#include <clocale>
#include <cstdlib>
#include <iostream>
#include <map>

#include "commands.hpp"
#include "core/dtypes.hpp"
#include "core/semirings.hpp"
#include "einloom/einloom.hpp"
#include "platform/files.hpp"
#include "reports.hpp"
#include "terminal.hpp"

namespace einloom::cli {
namespace {

constexpr int check_failed = 1;
constexpr int refused = 2;

constexpr const char* run_examples = R"(  einloom run 'ik,kj->ij' a.npy b.npy -o c.npy
  einloom run 'ij->i' a.npy --check
  einloom run step.txt t=t.npy v=v.npy -o r=r.npy
)";
constexpr const char* explain_examples = R"(  einloom explain 'ik,kj->ij' 2x3 3x5
  einloom explain 'ik,kj->ij' a.npy b.npy --loops
  einloom explain 'ab,bc,cd->ad' 2x30 30x40 40x5 --dot
  einloom explain step.txt t=4x20 v=v.npy
)";
constexpr const char* report_examples = R"(  einloom bench 'ijk,kl->ijl' 64x64x64 64x32
  einloom check mine.json
)";

std::string footer(const std::string& examples) {
  return "Examples:\n" + examples + "\nQuote the equation, or the shell takes '>' for itself.";
}

/// CLI11's own reader of sizes takes no fractions.
std::size_t parse_bytes(const std::string& text) {
  const std::map<std::string, double> units{
      {"", 1},       {"b", 1},        {"kb", 1e3},     {"mb", 1e6},     {"gb", 1e9},
      {"tb", 1e12},  {"kib", 0x1p10}, {"mib", 0x1p20}, {"gib", 0x1p30}, {"tib", 0x1p40},
      {"k", 0x1p10}, {"m", 0x1p20},   {"g", 0x1p30},   {"t", 0x1p40}};
  char* end = nullptr;
  const double count = std::strtod(text.c_str(), &end);
  std::string suffix;
  for (const char c : std::string_view(end)) {
    if (c != ' ') suffix += static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  }
  const auto unit = units.find(suffix);
  const bool has_unit = end != text.c_str() && unit != units.end();
  if (has_unit && count >= 0 && count * unit->second < 0x1p63) {
    return static_cast<std::size_t>(count * unit->second);
  }
  throw CLI::ValidationError("--memory-limit",
                             "'" + text + "' is not a size such as 2GiB or 500MB");
}

DType parse_dtype(const std::string& name) {
  if (const auto dtype = detail::dtype_named(name)) return *dtype;
  throw CLI::ValidationError("--dtype", "'" + name + "' is not a dtype such as float32 or int64");
}

std::map<std::string, std::int64_t> parse_sizes(const std::vector<std::string>& entries) {
  std::map<std::string, std::int64_t> sizes;
  for (const std::string& entry : entries) {
    const std::size_t digits = entry.find('=') + 1;
    const char* const end = entry.data() + entry.size();
    std::int64_t size = 0;
    const auto [stop, error] = std::from_chars(entry.data() + digits, end, size);
    if (digits < 2 || error != std::errc() || stop != end || size < 0)
      throw CLI::ValidationError("--size",
                                 "'" + entry + "' is not a label and its size, as r=2 is");
    if (const std::string label = entry.substr(0, digits - 1); !sizes.emplace(label, size).second)
      throw CLI::ValidationError("--size", "'" + label + "' is given twice");
  }
  return sizes;
}

struct Arguments {
  std::string equation;
  bool named = false;
  std::vector<std::string> operands;
  std::optional<std::size_t> memory_limit;
  std::map<std::string, std::int64_t> sizes;
  RunSettings run;
  ExplainSettings explain;
};

template <class Setter>
CLI::Option* add_text_option(CLI::App& command, const char* name, const char* help, Setter set) {
  return command.add_option_function<std::string>(name, set, help);
}

void add_shared_options(CLI::App& command, Arguments& arguments, const char* operands_help) {
  command
      .add_option("equation", arguments.equation, "Such as 'ik,kj->ij', or the file of a program")
      ->required();
  command.add_option("operands", arguments.operands, operands_help)->required();
  command.add_flag("--named", arguments.named, "Labels are words: 'row k, k col -> row col'");
  add_text_option(command, "--memory-limit", "The most memory for temporaries, such as 2GiB",
                  [&](const std::string& text) { arguments.memory_limit = parse_bytes(text); })
      ->type_name("SIZE");
  command
      .add_option_function<std::vector<std::string>>(
          "--size", [&](const auto& entries) { arguments.sizes = parse_sizes(entries); },
          "For a program: the size of a label that no axis gives one; may be repeated")
      ->allow_extra_args(false)
      ->type_name("LABEL=N");
}

CLI::Option* add_semiring(CLI::App& command, Semiring& semiring) {
  return add_text_option(
      command, "--semiring",
      "With max_plus, min_plus or log, a product is a sum, and a sum the maximum, the minimum or "
      "log-sum-exp",
      [&semiring](const std::string& name) { semiring = detail::semiring_named(name); });
}

void add_run(CLI::App& app, Arguments& arguments) {
  CLI::App& command = *app.add_subcommand("run", "Evaluate an equation or a program on .npy files");
  command.footer(footer(run_examples));
  add_shared_options(command, arguments,
                     "An .npy file for each operand; for a program, name=file.npy");
  RunSettings& settings = arguments.run;
  command
      .add_option("-o,--output", settings.outputs,
                  "Write the result to this .npy file; for a program, name=FILE for each")
      ->allow_extra_args(false)
      ->type_name("FILE");
  add_text_option(command, "--engine", "The reference is the naive loop nest; fast is the default",
                  [&](const std::string& name) { settings.use_reference = name == "reference"; })
      ->check(CLI::IsMember({"fast", "reference"}));
  add_semiring(command, settings.semiring);
  CLI::Option* strips = command.add_flag("--strip-exponent", settings.strips_exponent,
                                         "Give a mantissa, and print its exponent in base 10");
  command.add_flag("--check", settings.check, "Run both engines, and report the largest error")
      ->excludes(strips);
  command.add_option("--threads", settings.threads, "The most threads to use")
      ->check(CLI::Range(0, 1'000'000));
}

void add_explain(CLI::App& app, Arguments& arguments) {
  CLI::App& command = *app.add_subcommand("explain", "Show what an equation means, and its plan");
  command.footer(footer(explain_examples));
  add_shared_options(
      command, arguments,
      "For each operand a shape (2x3, 5, scalar) or an .npy file; for a program, after name=");
  ExplainSettings& settings = arguments.explain;
  add_text_option(command, "--dtype", "Of operands given as shapes; float64 is the default",
                  [&](const std::string& name) { settings.dtype = parse_dtype(name); });
  command.add_option("-o,--output", settings.outputs, "An output of a program; may be repeated")
      ->allow_extra_args(false)
      ->type_name("NAME");
  CLI::Option* loops =
      command.add_flag("--loops", settings.loops, "Print the naive loop nest as a C++ program");
  command.add_flag("--dot", settings.dot, "Print the contraction tree for Graphviz")
      ->excludes(loops);
  add_semiring(command, settings.semiring)->excludes(loops);
}

void report(const Error& error, const std::string& equation) {
  std::cerr << "einloom: " << error.what() << "\n";
  if (error.position()) std::cerr << caret_lines(equation, *error.position());
  if (error.kind() == ErrorKind::equation && equation.ends_with('-')) {
    std::cerr << "Quote the equation, or the shell takes '>' for itself.\n";
  }
}

int run_on_program(const Arguments& arguments, const Request& request, bool runs) {
  const std::string text = read_program(arguments.equation);
  try {
    if (runs) return run_program(text, request, arguments.run) ? 0 : check_failed;
    explain_program(text, request, arguments.explain);
    return 0;
  } catch (const Error& error) {
    std::cerr << "einloom: " << arguments.equation << ": " << error.what() << "\n";
    if (std::string_view(error.what()).find("sizes={") != std::string_view::npos)
      std::cerr << "On the command line, that option is --size LABEL=N.\n";
    return refused;
  }
}

int run_command_line(int argc, char** argv) {
  const std::string_view first = argc > 1 ? argv[1] : "";
  if (first == "bench") return run_bench(argc - 1, argv + 1);
  if (first == "check") return run_check(argv[0], argc - 1, argv + 1);

  Arguments arguments;
  CLI::App app("Evaluates, explains, times and checks einsum equations.", "einloom");
  app.require_subcommand(0, 1);
  app.set_version_flag(
      "--version",
      [] { return "einloom " + std::string(version()) + " (" + std::string(isa()) + " kernels)"; },
      "Print the version and the kernel set in use");
  add_run(app, arguments);
  add_explain(app, arguments);
  app.add_subcommand("bench", "Time an equation or a workload, and write a report with a chart");
  app.add_subcommand("check", "Run the conformance suite, or cases of your own");
  app.footer(footer(std::string(run_examples) + explain_examples + report_examples));
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : refused;
  }
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return refused;
  }

  const Request request{arguments.named ? named(arguments.equation) : Equation(arguments.equation),
                        arguments.operands, arguments.memory_limit, arguments.sizes};
  if (names_program(arguments.equation, request))
    return run_on_program(arguments, request, app.got_subcommand("run"));
  if (!request.sizes.empty()) throw std::runtime_error("--size is for a program, not an equation");
  try {
    if (app.got_subcommand("run")) return run(request, arguments.run) ? 0 : check_failed;
    explain(request, arguments.explain);
    return 0;
  } catch (const Error& error) {
    report(error, arguments.equation);
    return refused;
  }
}

}  // namespace
}  // namespace einloom::cli

int main(int argc, char** argv) {
  // Equations are UTF-8 in any locale, and a caret needs their characters' widths.
  std::setlocale(LC_CTYPE, "C.UTF-8");
  // A write past the file size limit then fails, and is cleaned up like one to a full disk.
  einloom::detail::survive_file_size_limit();
  try {
    const int status = einloom::cli::run_command_line(argc, argv);
    if (!std::cout.flush()) throw std::runtime_error("cannot write to standard output");
    return status;
  } catch (const std::bad_alloc&) {
    std::cerr << "einloom: out of memory\n";
  } catch (const std::exception& error) {
    std::cerr << "einloom: " << error.what() << "\n";
  }
  return einloom::cli::refused;
}
