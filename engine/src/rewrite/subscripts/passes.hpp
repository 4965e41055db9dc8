#pragma once

// The passes over a program that has ties, in the order they run.

#include "rewrite/products.hpp"

namespace einloom::detail {

/// After a term has lost its idle axes: drops the ties that nothing stands on, with their index
/// arrays, and the multiples of labels of size 1.
void drop_idle_ties(Product& term);

/// Where a table has fewer rows than are gathered from it, multiplies it first by the factors that
/// are the same for every entry: `x[column[n], f] * w[f,g]` becomes a gather from `x w`.
void contract_before_gathering(Formulas& formulas);

/// Makes one term of a sum's gathers, products and scatter, where one of the gathered or scattered
/// tensors has all its labels. No order of pairs could then save anything. `inputs` is by input.
void fuse_gathers(Formulas& formulas, std::span<const Layout> inputs);

/// Gives the scatter of a later statement a target of its own, which is then added. The two can
/// then run on the same slices, and each sum is still complete before the next is added to it.
void set_scatters_apart(Formulas& formulas);

}  // namespace einloom::detail
