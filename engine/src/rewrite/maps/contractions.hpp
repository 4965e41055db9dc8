#pragma once

// Finds the contractions among maps.

#include "rewrite/products.hpp"

namespace einloom::detail {

/// For a map that sums a label. Unless a formula in it has all the labels, it becomes a product, in
/// which each formula and the reciprocal of each divisor is a new value. See `join_maps`.
Product lowered_sum(const Product& term, Formulas& formulas, bool as_written);

/// An elementwise map as a product, if it has at most so many tensors and numbers and nothing else.
std::optional<Product> as_product(const Product& term, std::size_t most, Formulas& formulas);

}  // namespace einloom::detail
