#pragma once

#include "ir/maps/typing.hpp"
#include "ir/subscripts/sizes.hpp"

namespace einloom::detail {

/// What the statements of one program share while they are bound.
struct Binding {
  Formulas& formulas;
  std::vector<Typing> typings;  ///< By value, as far as statements read them.
  const ProgramOptions& options;
  SizeOption given{options.sizes};
};

/// Fills in a statement's value and typing, and adds a value for each reduction and each gather.
void bind_statement(const WrittenValue& written, int value, Binding& binding);

}  // namespace einloom::detail
