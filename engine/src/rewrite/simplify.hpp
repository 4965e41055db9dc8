#pragma once

// Rewritings that always gain, so need no prices.

#include "rewrite/products.hpp"

namespace einloom::detail {

/// The values that `roots` depend on, and they too, each after all that it reads.
std::vector<int> needed_values(const Formulas& formulas, std::span<const int> roots);

/// By value. An output has one more.
std::vector<int> count_readers(const Formulas& formulas, std::span<const int> needed);

/// Whether a value keeps this axis of its layout: the rest add nothing but a count.
inline bool varies_along(const Layout& layout, std::size_t axis) {
  return layout.shape()[axis] != 1 && (layout.strides()[axis] != 0 || layout.size() == 0);
}

/// Drops axes of size 1, those along which an input does not vary, and empty products.
void drop_idle_axes(Formulas& formulas, std::span<const Layout> inputs);

/// Writes into its reader each value that needs no memory of its own, and finds which values are
/// constant. With `joins_products`, so is a product with one reader, while that stays short. A
/// formed value is written only where that rounds alike, or into a sum over a label if it has none.
void inline_values(Formulas& formulas, bool joins_products, const Poll& poll);

/// Gives a sum the terms of each value that it alone reads, and only adds. With floats that is one
/// value at most, whose terms then come first, so every addition keeps its operands. After this the
/// terms of such a sum must keep their order.
void merge_sums(Formulas& formulas, const Poll& poll);

/// An output that is only a copy of a value is made in its place, and that value's readers read it.
void compute_in_outputs(Formulas& formulas);

}  // namespace einloom::detail
