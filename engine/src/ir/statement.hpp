#pragma once

// Gives the labels of one statement their sizes, and makes its terms.

#include "ir/maps/typing.hpp"

namespace einloom::detail {

/// Fills in the value and its typing. All earlier ones are done, and more may be appended.
void bind_statement(const WrittenValue& written, int value, Casting casting, Formulas& formulas,
                    std::vector<Typing>& typings);

}  // namespace einloom::detail
