#pragma once

// Einsums, plans and programs with a block tensor among their operands.

#include "block_tensors/tensor.hpp"
#include "calls/arguments.hpp"
#include "program.hpp"

namespace einloom::python {

nb::object einsum_of_blocks(const Equation& equation, std::vector<nb::object> operands,
                            Settings settings);

/// A dense operand may be given by its shape.
nb::object plan_of_blocks(const Equation& equation, std::vector<nb::object> operands,
                          Settings settings);

/// `inputs` are in the program's order.
nb::tuple run_on_blocks(const AnyProgram& program, std::vector<nb::object> inputs,
                        const RunOptions& options);
std::string explain_on_blocks(const AnyProgram& program, std::vector<nb::object> inputs);

/// Adds `BlockPlan`.
void define_block_plan(nb::module_& module);

}  // namespace einloom::python
