// Parses the input as a program, binds what parses to shapes, and rewrites it as steps.

#include <cstdint>

#include "machine/profiles.hpp"
#include "require.hpp"
#include "rewrite/gradient.hpp"
#include "rewrite/rewrite.hpp"
#include "rewrite/simplify.hpp"
#include "schedule/program_graph.hpp"

namespace {

using namespace einloom;
using namespace einloom::detail;

void check_graph(const Graph& graph) {
  std::vector<bool> is_written(graph.labels.size());
  std::vector<bool> is_read(graph.labels.size());
  for (const Operation& operation : graph.operations) {
    for (const int needed : graph.needs_of(operation))
      require(needed < graph.operand_count || is_written[needed],
              "a tensor is written before it is needed");
    for (const int input : graph.inputs_of(operation)) is_read[graph.stored(input)] = true;
    require(!is_read[graph.stored(operation.c)], "a tensor is not written once it has been read");
    is_written[graph.stored(operation.c)] = true;
  }
  for (int result = 0; result < graph.result_count; ++result)
    require(is_written[graph.first_result + result], "every output is written");
}

/// Bits of the `lot` choose the constants, and whether to differentiate.
void check_accepted(const ParsedProgram& parsed, std::size_t lot) {
  std::vector<Layout> inputs;
  inputs.reserve(parsed.inputs.size());
  for (const int input : parsed.inputs)
    inputs.emplace_back(DType::complex64, std::vector<std::int64_t>(parsed.values[input].rank, 2));
  Formulas formulas = bind_program(parsed, inputs, {});
  for (const int input : parsed.inputs)
    formulas.values[input].is_constant = (lot >> input % 8 & 2) != 0;
  const SearchRequest request{1, Search::greedy};
  if (lot % 2 == 1 && !inputs.empty()) {
    const int output = formulas.outputs[0];
    const Dims shape = formulas.values[output].shape;
    differentiate(formulas, output, parsed.inputs, static_cast<int>(inputs.size()), request, {});
    inputs.emplace_back(DType::complex64, shape);
  }
  static const KernelSet kernels = [] {
    KernelSet set{};
    set.name = "fuzz";
    set.vector_bytes = 32;
    set.vector_registers = 16;
    return set;
  }();
  Machine machine = profiles()[0];
  machine.kernels = &kernels;
  drop_idle_axes(formulas, inputs);
  rewrite_as_steps(formulas, {machine, request, {}});
  const auto count = static_cast<int>(inputs.size());
  const Formulas constants = split_off_constants(formulas, count);
  check_graph(
      graph_of(constants, count, std::vector(constants.outputs.size(), Destination{true})).graph);
  check_graph(graph_of(formulas, count + static_cast<int>(constants.outputs.size()),
                       std::vector(formulas.outputs.size(), Destination{lot % 3 == 0}))
                  .graph);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string text(data, data + size);
  std::optional<ParsedProgram> parsed;
  try {
    parsed = parse_program(text);
    check_accepted(*parsed, size);
  } catch (const Error& error) {
    require(!parsed || error.kind() == ErrorKind::limit, "only a limit stops shapes that fit");
    require(error.kind() == ErrorKind::limit || error.position(), "a fault has a position");
    require(error.position().value_or(0) <= size, "the position is in the text");
  }
  return 0;
}
