#pragma once

#include "rewrite/products.hpp"

namespace einloom::detail {

/// Makes the outputs the vector-Jacobian products of the value `output` for the values `wrt`.
/// `cotangent` is the number of a new input of that value's shape, or -1 if that is a scalar.
/// Returns the value of that input.
int differentiate(Formulas& formulas, int output, std::span<const int> wrt, int cotangent,
                  const SearchRequest& request, const SearchHost& host);

}  // namespace einloom::detail
