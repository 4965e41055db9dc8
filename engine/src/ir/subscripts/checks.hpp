#pragma once

// Index arrays in plain loops, for both engines.

#include "ir/formulas.hpp"

namespace einloom::detail {

/// The element of an integer tensor at the places of some labels. One past 63 bits counts as the
/// largest that is not. `places` is by label.
std::int64_t index_at(const View& array, const Labels& labels,
                      std::span<const std::int64_t> places);

/// The shift at those places.
std::int64_t value_at(const Affine& shift, std::span<const std::int64_t> places);

/// Throws for the first element that is out of range, and names it. `inputs` is the program's.
void check_each_index(const IndexCheck& check, std::span<const View> inputs);

}  // namespace einloom::detail
