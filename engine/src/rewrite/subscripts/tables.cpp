#include "core/dtypes.hpp"
#include "rewrite/simplify.hpp"
#include "rewrite/subscripts/passes.hpp"

namespace einloom::detail {
namespace {

constexpr double least_reuse = 2;  // By design: of each row of a table.

/// Changes nothing unless that saves work.
void contract_table(Product& term, std::size_t place, Formulas& formulas) {
  const Mention read = term.factors[place];
  const Product* const found = indexed_gather_of(formulas.values[read.value]);
  if (found == nullptr || read.conjugated || formulas.values[read.value].storage ||
      distinct(read.labels).size() < read.labels.size())
    return;

  // The gather's labels are renumbered as the term's.
  Product whole = substituted({{1, 1}, {read}, first_labels(term.sizes.size()), term.sizes}, 0,
                              *found, formulas.dtype);
  Labels tied = whole.factors[0].labels;
  std::erase_if(tied, [&](Label label) { return !whole.is_tied(label); });
  const Labels entries = whole.free_labels(tied);
  if (least_reuse * elements_with(tied, whole.sizes) > elements_with(entries, whole.sizes)) return;

  Product table{Ring{formulas.dtype}.whole(1), {whole.factors[0]}, {}, whole.sizes};
  std::vector<Mention> rest;
  for (std::size_t other = 0; other < term.factors.size(); ++other) {
    const Mention& factor = term.factors[other];
    const bool joins =
        !meet(factor.labels, entries) && meet(factor.labels, distinct(whole.factors[0].labels));
    if (other != place) (joins ? table.factors : rest).push_back(factor);
  }
  const Labels wanted =
      united(united(labels_of(rest), distinct(term.output)), united(entries, distinct(tied)));
  table.output = labels_of(table.factors);
  const auto is_summed = [&](Label label) { return !holds(wanted, label); };
  if (std::erase_if(table.output, is_summed) == 0 ||
      whole.free_labels(whole.factors[0].labels) != distinct(read.labels) ||
      elements_with(table.output, whole.sizes) > elements_of(formulas.values[read.value]))
    return;

  table.statement = whole.statement = term.statement;
  whole.factors[0] = named(table, formulas).factors[0];
  whole.output = whole.free_labels(table.output);
  rest.push_back(named(whole, formulas).factors[0]);
  term.factors = std::move(rest);
  term = compacted(std::move(term));
}

}  // namespace

void contract_before_gathering(Formulas& formulas) {
  if (formulas.semiring != Semiring::sum_product) return;
  for (const int value : needed_values(formulas, formulas.outputs)) {
    std::vector<Product> terms = std::move(formulas.values[value].terms);
    for (Product& term : terms) {
      // What is put in goes last, and factors before it may leave.
      for (std::size_t place = term.factors.size(); term.is_einsum() && place-- > 0;) {
        if (place < term.factors.size()) contract_table(term, place, formulas);
      }
    }
    formulas.values[value].terms = std::move(terms);
  }
}

}  // namespace einloom::detail
