#pragma once

// The loops of a gather or a scatter.

#include "ir/subscripts/checks.hpp"
#include "maps.hpp"

namespace einloom::reference {

/// Calls `visit(indices)` for each place of the term's free labels, with the tied ones set.
template <class Wide, class Visit>
void for_each_entry(const detail::Product& term, const detail::Formulas& formulas,
                    const std::vector<View>& inputs, const std::vector<Layout>& layouts,
                    const Elements<Wide>& known, const Visit& visit) {
  Indices indices(term.sizes);
  std::vector<std::int64_t>& places = indices.values();
  // An input is read as it was given, since the program's dtype may not hold its integers.
  const auto index_in = [&](const detail::Mention& array) {
    const int input = formulas.values[array.value].input;
    if (input >= 0) return detail::index_at(inputs[input], array.labels, places);
    return detail::convert<std::int64_t>(
        known[array.value][indices.offset(array.labels, layouts[array.value])]);
  };
  indices.loop(term.free_labels(detail::first_labels(term.sizes.size())), [&] {
    for (const detail::Tie& tie : term.ties) {
      const std::int64_t index = tie.index < 0 ? 0 : index_in(term.factors[tie.index]);
      // All were checked, but another thread may have changed an array since.
      places[tie.label] =
          std::clamp<std::int64_t>(detail::saturated(detail::value_at(tie.shift, places), index), 0,
                                   term.sizes[tie.label] - 1);
    }
    visit(indices);
  });
}

}  // namespace einloom::reference
