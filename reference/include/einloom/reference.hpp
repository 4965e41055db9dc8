#pragma once

#include <concepts>

#include "einloom/equation.hpp"
#include "einloom/error.hpp"
#include "einloom/options.hpp"
#include "einloom/program.hpp"
#include "einloom/tensor.hpp"

/// The naive loop expansion: slow, and plainly right. It takes the calls the fast engine takes,
/// and ignores the options that only say how to get there (path, memory limit, threads, workspace).
namespace einloom::reference {

Tensor einsum(const Equation& equation, Operands operands, const Options& options = {},
              const RunOptions& run_options = {});

template <class = void>
Tensor einsum(const Equation& equation, Operands operands, const RunOptions& run_options) {
  return reference::einsum(equation, operands, Options{}, run_options);
}

template <detail::Viewable... Views>
Tensor einsum(const Equation& equation, const Views&... operands) {
  return reference::einsum(equation, Operands(std::initializer_list<View>{operands...}));
}

void einsum_into(const Equation& equation, Operands operands, const MutableView& out,
                 const Options& options = {}, const RunOptions& run_options = {});

template <class = void>
void einsum_into(const Equation& equation, Operands operands, const MutableView& out,
                 const RunOptions& run_options) {
  reference::einsum_into(equation, operands, out, Options{}, run_options);
}

/// Runs a program statement by statement. Only its outputs are rounded. Its tensors need names.
std::vector<Tensor> run_program(std::string_view text, const ProgramInputs& inputs,
                                const ProgramOptions& options = {});

void run_program_into(std::string_view text, const ProgramInputs& inputs, const ProgramOutputs& out,
                      const ProgramOptions& options = {});

}  // namespace einloom::reference
