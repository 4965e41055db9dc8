#pragma once

#include <memory>
#include <optional>

#include "choose/target.hpp"
#include "einloom/program.hpp"
#include "ir/formulas.hpp"
#include "order/search.hpp"
#include "plan/planned.hpp"

namespace einloom::detail {

struct Derivative {
  std::string output;
  std::vector<std::string> wrt;
};

/// A program before any shape is known.
struct ProgramSource {
  ProgramSource(ParsedProgram text, ProgramOptions given);

  /// Throws for a name that is not an output, or not an input.
  ProgramSource gradient(const Derivative& derivative) const;

  std::shared_ptr<const ParsedProgram> parsed;
  ProgramOptions options;  ///< Its outputs are those of the text, before any gradient.
  std::vector<Derivative> derivatives;

  /// Bound ones too. Those of the text come first.
  std::vector<std::string> inputs;
  std::vector<std::size_t> input_ranks;
  std::vector<std::string> outputs;
  std::vector<std::size_t> output_ranks;
};

struct ProgramCall {
  std::vector<Layout> inputs;
  std::vector<bool> is_constant;

  /// For each output: its layout, unless it is to be new, and the input that lies there, or -1.
  std::vector<std::optional<Layout>> outs;
  std::vector<int> held_inputs;

  /// The inputs, in ascending order, that are numbers with no dtype of their own, as Python's are.
  /// They promote only each other, and only if there are no other inputs.
  std::vector<int> weak_inputs = {};

  /// Whether the plan is to be extended. It then has no constants.
  bool is_extended = false;
};

struct PlannedProgram {
  /// Its operands are the inputs, and then the results of `prologue`.
  PlannedEinsum main;

  /// Computes what depends on constants alone, from the inputs.
  PlannedEinsum prologue;

  std::vector<IndexCheck> checks = {};
};

/// Takes a program through every stage. The plan depends on these arguments alone.
PlannedProgram plan_program(const ProgramSource& source, const ProgramCall& call,
                            const Target& target, const SearchHost& host = {});

/// The stages after binding.
PlannedProgram plan_formulas(Formulas formulas, const ProgramCall& call,
                             const std::vector<Layout>& results, const ProgramOptions& options,
                             const Target& target, const SearchHost& host);

}  // namespace einloom::detail
