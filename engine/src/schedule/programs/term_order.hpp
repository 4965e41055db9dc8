#pragma once

// When each term of a program is added, which decides how long its intermediates live.

#include "ir/formulas.hpp"

namespace einloom::detail {

/// A value, and the place of one of its terms.
using TermPlace = std::pair<int, std::size_t>;

/// Every term that `roots` need, after all that it reads, and each value's in their own order. It
/// holds at most twice the elements that running the statements one by one would.
std::vector<TermPlace> order_of_terms(const Formulas& formulas, std::span<const int> roots);

}  // namespace einloom::detail
