#pragma once

// The tensors of one term, as aliases of stored ones. A shifted value is no tensor of its own: its
// readers' aliases lead straight to what it shifts.

#include "ir/formulas.hpp"
#include "schedule/graph.hpp"

namespace einloom::detail {

/// Whether it only shifts another value, so that its readers can do without it.
bool is_view(const Value& value);

/// Whether a label is both in the shift of a tie and in its index array, which takes a counter.
bool needs_counter(const Product& term);

class TermAliases {
 public:
  /// `own` has a label of the graph for each of the term's. `tensors` is by value, and is
  /// `no_tensor` for a view.
  TermAliases(const Product& term, Labels own, const Formulas& formulas,
              std::span<const int> tensors, Graph& graph);

  int read(const Mention& factor);
  int of(int stored, const Labels& labels);

  /// For a term with index arrays, or one that reaches a place more than once. It has no c yet.
  Operation indexed(std::vector<int> inputs, int counter);

 private:
  std::vector<Affine> subscripts_of(const Labels& labels) const;
  int add(int stored, std::vector<Affine> subscripts, bool conjugated);

  const Product& term_;
  Labels own_;
  const Formulas& formulas_;
  std::span<const int> tensors_;
  Graph& graph_;

  std::vector<Affine> meanings_;  ///< By label of the term, in the graph's.
  std::vector<Lookup> lookups_;
  std::vector<Affine> counted_;      ///< By lookup: the multiples that go into its position.
  std::map<Label, Labels> entries_;  ///< The labels that each position depends on.
};

}  // namespace einloom::detail
