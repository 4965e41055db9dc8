#pragma once

// A * B + A * C as A * (B + C), where the table of subexpressions finds that cheaper.

#include "rewrite/orders.hpp"

namespace einloom::detail {

/// For each value, its terms with their orders, while they are out of the `Formulas`.
using OrderedTerms = std::map<int, std::vector<Ordered>>;

/// All of `terms` are entered in the table of subexpressions, before and after. It gains those of
/// the new sums.
void factor_sums(OrderedTerms& terms, Formulas& formulas, Keys& keys,
                 Subexpressions& subexpressions, const Poll& poll);

}  // namespace einloom::detail
