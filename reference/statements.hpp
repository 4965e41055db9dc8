#pragma once

#include "einloom/program.hpp"
#include "ir/formulas.hpp"

namespace einloom::reference {

struct Call {
  std::vector<View> inputs;
  std::vector<std::string> outputs;
  detail::Formulas formulas;
};

Call bind_call(std::string_view text, const std::map<std::string, View>& inputs,
               const ProgramOptions& options);

/// Each statement after its reductions, which come last among the values.
std::vector<int> running_order(const detail::Formulas& formulas);

/// Runs bound formulas value by value. `outs` has one for each of their outputs.
void run_formulas(const detail::Formulas& formulas, const std::vector<View>& inputs,
                  const std::vector<MutableView>& outs);

}  // namespace einloom::reference
