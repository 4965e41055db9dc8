#pragma once

// From a program as it was written to the steps that compute it with the least work.

#include "machine/machine.hpp"
#include "rewrite/products.hpp"

namespace einloom::detail {

struct Rewriting {
  const Machine& machine;
  SearchRequest request;
  const SearchHost& host;

  /// Without it each product keeps its own temporaries, which slicing can always shrink.
  bool shares = true;
};

/// Leaves products that are one step each: two factors, or one, or none. The idle axes must have
/// been dropped. Values that the outputs do not need may remain, in any state. With floats, a named
/// value is complete before it is used, and terms that sum no label stay in their order. Each
/// coefficient is 0 or a normal number, unless it was written so.
void rewrite_as_steps(Formulas& formulas, const Rewriting& rewriting);

/// Moves constant work into the formulas that it returns, as far as there is room for the results.
/// Those become inputs of `formulas`, numbered from `input_count`.
Formulas split_off_constants(Formulas& formulas, int input_count);

}  // namespace einloom::detail
