#include <iomanip>
#include <iostream>

#include "commands.hpp"
#include "core/files/npy_file.hpp"
#include "core/files/whole_file.hpp"
#include "einloom/einloom.hpp"
#include "einloom/npy.hpp"
#include "einloom/reference.hpp"
#include "results.hpp"
#include "terminal.hpp"

namespace einloom::cli {
namespace {

Tensor evaluate(const Request& request, Operands operands, const RunSettings& settings,
                double& exponent) {
  const bool use_reference = settings.use_reference && !settings.check;
  ProgressBar bar(use_reference ? "reference" : "einsum");
  const Options options{.memory_limit = request.memory_limit,
                        .semiring = settings.semiring,
                        .strip_exponent = settings.strips_exponent};
  const RunOptions run_options{.threads = settings.threads,
                               .progress = std::ref(bar),
                               .exponent = settings.strips_exponent ? &exponent : nullptr};
  return use_reference ? reference::einsum(request.equation, operands, options, run_options)
                       : einsum(request.equation, operands, options, run_options);
}

oracle::Expectation expect(const Equation& equation, Operands operands, Semiring semiring) {
  ProgressBar bar("reference");
  return {equation,
          operands,
          oracle::Match::within_bound,
          {.semiring = semiring},
          {.progress = std::ref(bar)}};
}

void deliver(const View& result, const std::vector<std::string>& outputs) {
  if (outputs.empty()) std::cout << result << "\n";
  for (const std::string& output : outputs) write_npy(output, result);
}

}  // namespace

bool run(const Request& request, const RunSettings& settings) {
  detail::parse(request.equation);  // A mistyped equation is reported before any file is read.
  if (settings.outputs.size() > 1)
    throw std::runtime_error("an equation has one result, so -o may be given once");
  for (const std::string& output : settings.outputs) detail::require_writable(output);
  std::vector<detail::NpyFile> inputs(request.operands.begin(), request.operands.end());
  std::vector<View> operands;
  operands.reserve(inputs.size());
  for (detail::NpyFile& input : inputs) operands.push_back(input.view());

  double exponent = 0;
  const Tensor result = evaluate(request, operands, settings, exponent);
  if (!settings.check) {
    deliver(result, settings.outputs);
    if (settings.strips_exponent)
      std::cout << "exponent: " << std::setprecision(17) << exponent << "\n";
    return true;
  }
  const oracle::Expectation expectation = expect(request.equation, operands, settings.semiring);
  if (!report_check(result, expectation)) return false;
  deliver(settings.use_reference ? expectation.expected() : View(result), settings.outputs);
  return true;
}

}  // namespace einloom::cli
