#include "runner/blocks.hpp"

#include <stdexcept>

#include "einloom/blocks.hpp"
#include "einloom/reference_blocks.hpp"
#include "ir/formulas.hpp"
#include "runner/programs.hpp"

namespace einloom::conformance {
namespace {

BlockProgram::Inputs inputs_of(const Call& call) {
  BlockProgram::Inputs inputs;
  for (const std::string& name : call.program->inputs)
    inputs.emplace(name, call.blocks.at(inputs.size()));
  return inputs;
}

/// The case's one output.
ProgramOptions block_options_of(const Call& call) {
  ProgramOptions options = options_of(call);
  options.outputs = {call.program->output};
  return options;
}

Tensor checked(const BlockTensor& result, const Call& call) {
  std::vector<BlockKey> keys;
  std::string text;
  for (std::size_t number = 0; number < result.block_count(); ++number)
    text += detail::concat(" ", detail::to_text(keys.emplace_back(result.key(number))));
  if (call.result_keys && keys != *call.result_keys)
    throw std::runtime_error("the result has other blocks than expected:" +
                             (text.empty() ? " none" : text));
  return result.to_dense();
}

}  // namespace

Tensor blocks_on_reference(const Call& call) {
  return checked(call.program == nullptr
                     ? reference::einsum(call.equation, call.blocks, call.options)
                     : reference::run_block_program(call.program->text, inputs_of(call),
                                                    block_options_of(call))[0],
                 call);
}

Tensor blocks_on_fast_engine(const Call& call, int threads) {
  const RunOptions options{.threads = threads};
  if (call.program == nullptr)
    return checked(einsum(call.equation, call.blocks, call.options, options), call);
  const BlockProgram::Inputs inputs = inputs_of(call);
  return checked(
      BlockProgram(call.program->text, inputs, block_options_of(call)).run(inputs, options)[0],
      call);
}

}  // namespace einloom::conformance
