#include "runner/programs.hpp"

#include <stdexcept>

#include "einloom/reference.hpp"
#include "ir/formulas.hpp"
#include "oracle/program.hpp"

namespace einloom::conformance {
namespace {

std::map<std::string, View> inputs_of(const Call& call) {
  std::map<std::string, View> inputs;
  for (const std::string& name : call.program->inputs)
    inputs.emplace(name, call.operands.at(inputs.size()));
  return inputs;
}

template <class Result>
Result checked_output(std::vector<Result> results, const std::vector<std::string>& names,
                      const Call& call) {
  const auto found = std::ranges::find(names, call.program->output);
  if (found == names.end())
    throw std::runtime_error("the outputs are " + detail::quoted_names(names));
  return std::move(results[found - names.begin()]);
}

}  // namespace

ProgramOptions options_of(const Call& call) {
  return {.outputs = call.program->outputs,
          .compute_dtype = call.options.compute_dtype,
          .casting = call.options.casting,
          .semiring = call.options.semiring,
          .sizes = call.program->sizes};
}

std::optional<Tensor> program_on_reference(const Call& call) {
  const ProgramSpec& spec = *call.program;
  if (call.out) {
    reference::run_program_into(spec.text, inputs_of(call), {{spec.output, *call.out}},
                                options_of(call));
    return std::nullopt;
  }
  std::vector<Tensor> results =
      reference::run_program(spec.text, inputs_of(call), options_of(call));
  return checked_output(
      std::move(results),
      detail::output_names(detail::parse_program(spec.text, spec.sizes), spec.outputs), call);
}

oracle::Expectation expectation_of_program(const Call& call) {
  const ProgramSpec& spec = *call.program;
  std::vector<DType> stored;
  if (call.out) stored.push_back(call.out->dtype());
  const std::vector<std::string> names =
      detail::output_names(detail::parse_program(spec.text, spec.sizes), spec.outputs);
  if (call.out && names.size() != 1)
    throw std::runtime_error("with out, the program must have one output");
  return checked_output(
      oracle::expect_outputs(spec.text, inputs_of(call), oracle::Match::within_bound,
                             options_of(call), stored),
      names, call);
}

std::optional<Tensor> program_on_fast_engine(const Call& call, int threads) {
  const ProgramSpec& spec = *call.program;
  std::map<std::string, View> inputs = inputs_of(call);
  std::map<std::string, Layout> layouts;
  for (const auto& [name, view] : inputs) {
    if (spec.wrt.empty() || name != "d_" + spec.gradient_of) layouts.emplace(name, view.layout());
  }
  Program program(spec.text, layouts, options_of(call));
  if (!spec.wrt.empty()) program = program.gradient(spec.gradient_of, spec.wrt);
  std::map<std::string, View> constants;
  for (const std::string& name : spec.constants) constants.insert(inputs.extract(name));
  program = program.bind(constants);
  if (!call.out)
    return checked_output(program.run(inputs, {.threads = threads}), program.outputs(), call);
  program.run(inputs, {{spec.output, *call.out}}, {.threads = threads});
  return std::nullopt;
}

}  // namespace einloom::conformance
