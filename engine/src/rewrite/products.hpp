#pragma once

// Small rewritings of one product.

#include <functional>

#include "ir/formulas.hpp"
#include "order/search.hpp"

namespace einloom::detail {

/// All that the factors have, as `distinct`.
Labels labels_of(std::span<const Mention> factors);

Dims shape_of(const Labels& labels, const Extents& sizes);

double elements_of(const Value& value);

/// What a value may have, if it is computed ahead only to save time.
double max_constant_elements(const Formulas& formulas);

/// In a program with maps, where a large value is best never formed whole.
inline bool may_be_constant(const Value& value, double most_elements) {
  return !value.is_counter && !value.storage && elements_of(value) <= most_elements;
}

inline bool writes_diagonal(const Product& product) {
  return distinct(product.output).size() < product.output.size();
}

bool sums(const Product& product);

/// Those that its loops run over, sorted.
Labels free_labels_of(const Product& term);

/// Whether it cannot be the first term of its value, since it writes only some places, or adds to
/// them one entry at a time.
bool only_adds(const Product& term);

/// Whether it has ties, and yet is a copy with strides: it has no index array, and reaches no place
/// twice.
bool is_strided(const Product& term);

/// The one term of a value that only gathers by an index array, or null.
const Product* indexed_gather_of(const Value& value);

/// The largest exponent of the normal numbers that an inexact dtype is summed in, both ways.
int max_exponent_of(DType dtype);

/// Whether it may be merged with other terms of its sum, or factored. That adds and rescales
/// coefficients, so one that is near the end of the range stays as it is.
bool may_regroup(const Product& term, DType dtype);

/// `product` with the factor at `place` replaced by `inner`, the only term of that factor's value.
/// That factor has no tied label, and `inner` does not scatter.
Product substituted(Product product, std::size_t place, const Product& inner, DType dtype);

/// Whether it has factors, and all are constant.
bool is_constant(const Product& product, const Formulas& formulas);

/// Given a product with coefficient 1, gives a factor that equals it, with the same labels.
using Naming = std::function<Product(const Product&)>;

/// A new value that is this product alone.
Product named(const Product& product, Formulas& formulas);

/// The same product with two factors, each made by pairs in the order that a search finds.
Product in_pairs(Product product, const SearchRequest& request, const SearchHost& host, DType dtype,
                 const Naming& name);

}  // namespace einloom::detail
