// Both commands on a program's file.

#include <filesystem>
#include <fstream>
#include <iostream>
#include <set>

#include "commands.hpp"
#include "core/files/whole_file.hpp"
#include "einloom/einloom.hpp"
#include "einloom/npy.hpp"
#include "einloom/reference.hpp"
#include "input.hpp"
#include "ir/formulas.hpp"
#include "oracle/program.hpp"
#include "results.hpp"
#include "terminal.hpp"

namespace einloom::cli {
namespace {

using detail::concat;

bool is_named(const std::string& argument) {
  const std::size_t equals = argument.find('=');
  return equals > 0 && equals != std::string::npos && argument.find('/') > equals;
}

std::vector<std::pair<std::string, std::string>> by_name(
    const std::vector<std::string>& arguments) {
  std::vector<std::pair<std::string, std::string>> all;
  for (const std::string& argument : arguments) {
    if (!is_named(argument))
      throw std::runtime_error(concat("'", argument, "' has no name: write name=", argument));
    const std::string name = argument.substr(0, argument.find('='));
    if (std::ranges::count(all, name, [](const auto& entry) { return entry.first; }) > 0)
      throw std::runtime_error(concat("'", name, "' is given twice"));
    all.emplace_back(name, argument.substr(name.size() + 1));
  }
  return all;
}

/// The file for each output, if they are not to be printed. Named ones choose the outputs.
std::vector<std::string> files_for(const std::vector<std::string>& arguments,
                                   const detail::ParsedProgram& parsed, ProgramOptions& options) {
  std::vector<std::string> files;
  if (arguments.size() == 1 && !is_named(arguments[0])) {
    if (parsed.default_outputs.size() == 1) return arguments;
    throw std::runtime_error(concat("the outputs are ",
                                    detail::quoted_names(parsed.default_outputs),
                                    ": write -o name=file.npy for each that you want"));
  }
  for (const auto& [name, file] : by_name(arguments)) {
    const auto is_same = [&](const std::string& other) {
      return std::filesystem::weakly_canonical(std::filesystem::absolute(other)) ==
             std::filesystem::weakly_canonical(std::filesystem::absolute(file));
    };
    if (std::ranges::any_of(files, is_same))
      throw std::runtime_error(concat("two outputs would go to ", file));
    options.outputs.push_back(name);
    files.push_back(file);
  }
  return files;
}

}  // namespace

bool names_program(const std::string& first, const Request& request) {
  std::error_code ignored;
  const bool is_file = std::filesystem::exists(first, ignored);
  const bool has_names = std::ranges::all_of(request.operands, is_named);
  try {
    detail::parse(request.equation);
    return is_file && has_names;
  } catch (const Error&) {
    return is_file || has_names;
  }
}

std::string read_program(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  // One byte more than the limit is enough for the parser to refuse it.
  std::string text(detail::max_program_bytes + 1, '\0');
  file.read(text.data(), std::ssize(text));
  if (!file && !file.eof())
    throw std::system_error(errno, std::generic_category(), path + ": cannot read");
  text.resize(file.gcount());
  return text;
}

bool run_program(const std::string& text, const Request& request, const RunSettings& settings) {
  if (settings.semiring != Semiring::sum_product || settings.strips_exponent)
    throw std::runtime_error("--semiring and --strip-exponent are for an equation, not a program");
  const detail::ParsedProgram parsed = detail::parse_program(text, request.sizes);
  ProgramOptions options{.memory_limit = request.memory_limit, .sizes = request.sizes};
  const std::vector<std::string> files = files_for(settings.outputs, parsed, options);
  const std::vector<std::string> outputs = detail::output_names(parsed, options.outputs);
  for (const std::string& file : files) detail::require_writable(file);
  std::map<std::string, detail::NpyFile> mapped;
  std::map<std::string, View> inputs;
  std::map<std::string, Layout> layouts;
  for (const auto& [name, file] : by_name(request.operands)) {
    const View view = mapped.try_emplace(name, file).first->second.view();
    inputs.emplace(name, view);
    layouts.emplace(name, view.layout());
  }

  std::vector<Tensor> results;
  if (settings.use_reference && !settings.check) {
    results = reference::run_program(text, inputs, options);
  } else {
    ProgressBar bar("program");
    results = Program(text, layouts, options)
                  .run(inputs, {.threads = settings.threads, .progress = std::ref(bar)});
  }
  std::vector<oracle::Expectation> expectations;
  if (settings.check)
    expectations = oracle::expect_outputs(text, inputs, oracle::Match::within_bound, options);
  bool passed = true;
  for (std::size_t index = 0; index < expectations.size(); ++index) {
    std::cerr << outputs[index] << ": ";
    passed = report_check(results[index], expectations[index]) && passed;
  }
  for (std::size_t index = 0; passed && index < results.size(); ++index) {
    const View result = settings.check && settings.use_reference ? expectations[index].expected()
                                                                 : View(results[index]);
    if (files.empty()) {
      std::cout << outputs[index] << ":\n" << result << "\n";
    } else {
      write_npy(files[index], result);
    }
  }
  return passed;
}

void explain_program(const std::string& text, const Request& request,
                     const ExplainSettings& settings) {
  if (settings.loops || settings.dot)
    throw std::runtime_error("--loops and --dot are for an equation, not a program");
  if (settings.semiring != Semiring::sum_product)
    throw std::runtime_error("--semiring is for an equation, not a program");
  // A mistyped program is reported before any other file is read.
  const detail::ParsedProgram parsed = detail::parse_program(text, request.sizes);
  std::set<std::string_view> index_arrays;
  for (const int input : parsed.inputs) {
    if (parsed.values[input].is_index) index_arrays.insert(parsed.values[input].name);
  }
  std::map<std::string, Layout> layouts;
  for (const auto& [name, operand] : by_name(request.operands)) {
    const DType dtype = index_arrays.contains(name) ? DType::int64 : settings.dtype;
    layouts.emplace(name, layout_of(operand, dtype));
  }
  const Program program(
      text, layouts,
      {.outputs = settings.outputs, .memory_limit = request.memory_limit, .sizes = request.sizes});
  const auto print = [](std::string_view role, const std::string& name, const Layout& layout) {
    std::cout << role << " " << name << ": " << name_of(layout.dtype()) << " of shape "
              << detail::to_text(layout.shape()) << "\n";
  };
  for (const std::string& name : program.inputs()) print("input", name, layouts.at(name));
  const std::vector<Layout> results = program.output_layouts();
  for (std::size_t index = 0; index < results.size(); ++index)
    print("output", program.outputs()[index], results[index]);
  std::cout << "\n" << program.explain();
}

}  // namespace einloom::cli
