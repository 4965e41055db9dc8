#pragma once

// The passes over a program that has maps, in the order they run.

#include "rewrite/products.hpp"

namespace einloom::detail {

/// Leaves only what kernels have: an `argmin` becomes two minima, and a small power products. An
/// output that is not of the program's dtype becomes a map that nothing reads.
void expand_maps(Formulas& formulas);

/// Makes one of unnamed values that have the same one term.
void share_equal_values(Formulas& formulas);

/// Writes elementwise values into the map that reads them, joins the elementwise terms of a sum,
/// and gives contractions the sums of products that they do better. `as_written` leaves every
/// division where it is, and lets 0 hide infinity and NaN in every gradient.
void join_maps(Formulas& formulas, bool as_written, const Poll& poll);

/// Gives a value of its own to each part of a map that has few labels, or is constant.
void hoist_from_maps(Formulas& formulas);

/// Cuts the maps that have too many nodes or tensors to be planned and run well.
void cut_long_maps(Formulas& formulas);

/// Which readers of a large value share one copy of it.
enum class SharedBy : std::uint8_t {
  phase,   ///< Those that do not wait for each other.
  reader,  ///< None.
};

/// Has values of over `elements` computed again, so that each copy can be sliced with its readers.
/// A diagonal is computed by itself, and written under a mask. Empty if that changes nothing, or
/// makes the program far longer.
std::optional<Formulas> with_recomputation(const Formulas& given, double elements,
                                           SharedBy shared_by);

}  // namespace einloom::detail
