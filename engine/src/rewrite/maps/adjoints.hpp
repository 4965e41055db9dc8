#pragma once

// The gradient of one map, as more maps.

#include <functional>

#include "rewrite/products.hpp"

namespace einloom::detail {

/// A product as a map, which multiplies from left to right. It has no exponent.
Product as_map(const Product& product, DType dtype);

/// For `term`, a map of `value`: what each value that it reads and that `varies` gets from the
/// `adjoint` of that one. More values may be added.
std::vector<std::pair<int, Product>> adjoint_maps(const Product& term, int value, int adjoint,
                                                  const std::function<bool(int)>& varies,
                                                  Formulas& formulas);

}  // namespace einloom::detail
