// The public functions on block tensors that need the engine.

#include "einloom/blocks.hpp"

#include "api/block_plans.hpp"
#include "order/path.hpp"

namespace einloom {
namespace {

using detail::concat;
using detail::counted;
using detail::fail;

void check_input(const detail::PlannedBlocks& plan, std::size_t index, const BlockTensor& input) {
  if (detail::is_planned_for(plan, index, input)) return;
  const detail::BlockStructure& planned = *plan.inputs[index];
  const detail::BlockStructure& given = *data_of(input).structure;
  const std::string name = plan.input_names.empty()
                               ? concat("operand ", index)
                               : concat("the input '", plan.input_names[index], "'");
  if (given.dtype != planned.dtype) {
    fail(ErrorKind::dtype, name, " is ", name_of(given.dtype), ", but the plan is for ",
         name_of(planned.dtype));
  }
  fail(ErrorKind::shape, name, " differs from the planned one in its ",
       given.sections != planned.sections                           ? "sections"
       : given.count != planned.count || given.keys != planned.keys ? "blocks"
                                                                    : "strides or conjugation");
}

std::vector<BlockTensor> run_checked(const detail::PlannedBlocks& plan,
                                     const std::vector<BlockTensor>& inputs,
                                     const RunOptions& options) {
  if (inputs.size() != plan.inputs.size()) {
    fail(ErrorKind::shape, "the plan is for ", counted(plan.inputs.size(), "operand", "operands"),
         ", but ", counted(inputs.size(), "was", "were"), " given");
  }
  for (std::size_t index = 0; index < inputs.size(); ++index)
    check_input(plan, index, inputs[index]);
  return detail::run_blocks(plan, inputs, options);
}

}  // namespace

BlockTensor BlockTensor::copy() const {
  const detail::SharedStructure& own = data_->structure;
  BlockTensor made = detail::new_blocks(
      own->starts.empty() ? detail::packed_structure(dtype(), sections(), own->keys, own->count)
                          : own);
  if (data_->is_owner) {
    made.flat().assign(BlockTensor(*this).flat());
    return made;
  }
  for (std::size_t number = 0; number < block_count(); ++number)
    made.mutable_block(number).assign(block(number));
  return made;
}

Tensor BlockTensor::to_dense() const {
  Tensor dense = Tensor::zeros(dtype(), shape());
  const Sections starts = detail::starts_of(sections());
  for (std::size_t number = 0; number < block_count(); ++number) {
    const auto [layout, offset] =
        detail::part_of(dense.layout(), starts, data_->structure->key(number));
    MutableView(static_cast<std::byte*>(dense.data()) + offset, layout).assign(block(number));
  }
  return dense;
}

BlockTensor einsum(const Equation& equation, const std::vector<BlockTensor>& operands,
                   const Options& options, const RunOptions& run_options) {
  return detail::run_blocks(*detail::cached_block_plan(equation, operands, options, run_options),
                            operands, run_options)[0];
}

BlockPlan::BlockPlan(const Equation& equation, const std::vector<BlockTensor>& operands,
                     const Options& options)
    : plan_(detail::cached_block_plan(equation, operands, options)) {}

BlockTensor BlockPlan::run(const std::vector<BlockTensor>& operands,
                           const RunOptions& options) const {
  return run_checked(*plan_, operands, options)[0];
}

Path BlockPlan::path() const { return detail::path_of(plan_->values[plan_->inputs.size()].tree); }

std::size_t BlockPlan::workspace_bytes() const {
  return plan_->workspace_bytes + plan_->named_bytes;
}

double BlockPlan::multiply_adds() const { return plan_->multiply_adds(); }

std::string BlockPlan::explain() const { return detail::explain(*plan_); }

BlockProgram::BlockProgram(std::string_view text, const Inputs& inputs,
                           const ProgramOptions& options) {
  const detail::ProgramSource source(detail::parse_program(text, options.sizes), options);
  plan_ = detail::cached_block_plan(
      text, source, detail::in_order(inputs, source.inputs, "input", source.parsed.get()));
}

const std::vector<std::string>& BlockProgram::inputs() const { return plan_->input_names; }

const std::vector<std::string>& BlockProgram::outputs() const { return plan_->output_names; }

std::vector<BlockTensor> BlockProgram::run(const Inputs& inputs, const RunOptions& options) const {
  return run_checked(*plan_, detail::in_order(inputs, plan_->input_names, "input"), options);
}

std::size_t BlockProgram::workspace_bytes() const {
  return plan_->workspace_bytes + plan_->named_bytes;
}

std::string BlockProgram::explain() const { return detail::explain(*plan_); }

}  // namespace einloom
