#include <ranges>

#include "core/dtypes.hpp"
#include "rewrite/simplify.hpp"
#include "rewrite/subscripts/passes.hpp"

namespace einloom::detail {

void drop_idle_ties(Product& term) {
  const std::size_t data = term.data_factors();
  Labels used = united(labels_of(std::span(term.factors).first(data)), distinct(term.output));
  std::vector<Tie> kept;
  for (Tie& tie : std::views::reverse(term.ties)) {
    if (!holds(used, tie.label)) {
      term.sizes[tie.label] = 1;
      continue;
    }
    if (tie.index >= 0) used = united(used, distinct(term.factors[tie.index].labels));
    std::erase_if(tie.shift.multiples, [&](const auto& x) { return term.sizes[x.label] == 1; });
    kept.insert(kept.begin(), std::move(tie));
  }
  std::vector<Mention> factors(term.factors.begin(),
                               term.factors.begin() + static_cast<std::ptrdiff_t>(data));
  for (Tie& tie : kept) {
    if (tie.index < 0) continue;
    factors.push_back(term.factors[tie.index]);
    tie.index = static_cast<int>(factors.size()) - 1;
  }
  term.factors = std::move(factors);
  term.ties = std::move(kept);
}

void set_scatters_apart(Formulas& formulas) {
  if (!is_inexact(formulas.dtype)) return;
  for (const int value : needed_values(formulas, formulas.outputs)) {
    std::vector<Product> terms = std::move(formulas.values[value].terms);
    std::optional<int> first;
    for (Product& term : terms) {
      if (!term.scatters() || is_strided(term)) continue;
      // A pass over the target must cost less than storing what is scattered.
      if (first && term.statement != *first &&
          elements_with(free_labels_of(term), term.sizes) > elements_of(formulas.values[value])) {
        const Dims shape = formulas.values[value].shape;
        const Labels axes = first_labels(shape.size());
        const int statement = term.statement;
        const int own = formulas.add({"", shape, {std::move(term)}});
        formulas.values[own].is_formed = true;
        term = {{1, 1}, {{own, axes}}, axes, {shape.begin(), shape.end()}, 0, statement, true};
      }
      first = first.value_or(term.statement);
    }
    formulas.values[value].terms = std::move(terms);
  }
}

}  // namespace einloom::detail
