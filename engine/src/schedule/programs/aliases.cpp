#include "schedule/programs/aliases.hpp"

#include "rewrite/products.hpp"

namespace einloom::detail {
namespace {

// Fitted on Zen 5, in multiply-adds: each element of a row, and finding each entry's rows.
constexpr double products_of_an_element = 3;
constexpr double products_of_an_entry = 48;

// By design: a smaller gathered matrix does not repay the call of a GEMM.
constexpr double least_matrix_side = 8;
constexpr double least_matrix_elements = 256;

Labels entries_of(const Product& term, const Tie& tie) {
  return tie.index < 0 ? Labels{} : term.free_labels(term.factors[tie.index].labels);
}

Affine substituted(const Affine& shift, std::span<const Affine> meanings) {
  Affine all{shift.constant};
  for (const auto [label, times] : shift.multiples) all.add(meanings[label], times);
  return all;
}

/// A gathered factor that each entry multiplies as a matrix, or -1.
int shared_matrix_in(const Product& term) {
  Labels entries;
  for (const Tie& tie : term.ties) entries = united(entries, entries_of(term, tie));
  const auto inner_labels = [&](const Labels& labels) {
    Labels inner = term.free_labels(labels);
    std::erase_if(inner, [&](Label label) { return holds(entries, label); });
    return inner;
  };
  std::vector<int> wide;
  for (int place = 0; place < static_cast<int>(term.data_factors()); ++place) {
    if (!inner_labels(term.factors[place].labels).empty()) wide.push_back(place);
  }
  for (int side = 0; side < 2 && wide.size() == 2; ++side) {
    const Labels& matrix = term.factors[wide[side]].labels;
    const Labels summed = inner_labels(term.factors[wide[1 - side]].labels);
    const Labels kept = inner_labels(term.output);
    const double k = elements_with(summed, term.sizes);
    const double n = elements_with(kept, term.sizes);
    if (!meet(summed, kept) && inner_labels(matrix) == united(summed, kept) &&
        std::min(k, n) >= least_matrix_side && k * n >= least_matrix_elements)
      return wide[side];
  }
  return -1;
}

}  // namespace

bool is_view(const Value& value) {
  if (value.terms.size() != 1) return false;
  const Product& term = value.terms[0];
  return is_strided(term) && !only_adds(term) && term.coefficient.number == 1.0 &&
         term.free_labels(term.factors[0].labels) == distinct(term.output);
}

bool needs_counter(const Product& term) {
  return std::ranges::any_of(term.ties, [&](const Tie& tie) {
    return std::ranges::any_of(entries_of(term, tie),
                               [&](Label label) { return tie.shift.times(label) != 0; });
  });
}

TermAliases::TermAliases(const Product& term, Labels own, const Formulas& formulas,
                         std::span<const int> tensors, Graph& graph)
    : term_(term), own_(std::move(own)), formulas_(formulas), tensors_(tensors), graph_(graph) {
  for (const Label label : own_) meanings_.push_back(Affine::of(label));
  for (const Tie& tie : term.ties) {
    if (tie.index < 0) {
      meanings_[tie.label] = substituted(tie.shift, meanings_);
      continue;
    }
    // The multiples of other labels than the index array's are strides, and narrow its range.
    Labels entries = entries_of(term, tie);
    Affine counted;
    Affine strided;
    for (const auto [label, times] : tie.shift.multiples)
      (holds(entries, label) ? counted : strided).add(label, times);
    const auto [below, above] = strided.reach(term.sizes);
    const std::int64_t last = saturated(saturated(term.sizes[tie.label] - 1, below), -above);
    lookups_.push_back({own_[tie.label], tie.index, -1, 0, std::max<std::int64_t>(last, 0)});
    counted_.push_back(substituted(counted, meanings_));
    for (Label& label : entries) label = own_[label];
    entries_[own_[tie.label]] = std::move(entries);
    if (last < 0) continue;  // No index is in range, so no run gets past the check.
    lookups_.back().shift = tie.shift.constant + below;
    strided.constant = -below;
    meanings_[tie.label].add(substituted(strided, meanings_));
  }
}

std::vector<Affine> TermAliases::subscripts_of(const Labels& labels) const {
  std::vector<Affine> subscripts;
  subscripts.reserve(labels.size());
  for (const Label label : labels) subscripts.push_back(meanings_[label]);
  return subscripts;
}

int TermAliases::of(int stored, const Labels& labels) {
  return add(stored, subscripts_of(labels), false);
}

int TermAliases::read(const Mention& factor) {
  std::vector<Affine> subscripts = subscripts_of(factor.labels);
  int value = factor.value;
  while (tensors_[value] == no_tensor) {
    const Product& view = formulas_.values[value].terms[0];
    std::vector<Affine> meanings(view.sizes.size());
    for (std::size_t axis = 0; axis < view.output.size(); ++axis)
      meanings[view.output[axis]] = std::move(subscripts[axis]);
    for (const Tie& tie : view.ties) meanings[tie.label] = substituted(tie.shift, meanings);
    subscripts.clear();
    for (const Label label : view.factors[0].labels) subscripts.push_back(meanings[label]);
    value = view.factors[0].value;
  }
  return add(tensors_[value], std::move(subscripts), factor.conjugated);
}

int TermAliases::add(int stored, std::vector<Affine> subscripts, bool conjugated) {
  Alias alias{stored, {}, conjugated};
  Labels labels;
  bool has_ties = false;
  for (std::size_t axis = 0; axis < subscripts.size(); ++axis) {
    const Label whole = graph_.labels[stored][axis];
    const std::optional<Label> alone = subscripts[axis].alone();
    const bool is_direct =
        alone && !entries_.contains(*alone) && graph_.sizes[*alone] == graph_.sizes[whole];
    alias.axes.push_back(is_direct ? *alone : graph_.fresh_labels({whole})[0]);
    has_ties = has_ties || !is_direct;
    for (const auto [label, times] : subscripts[axis].multiples) {
      const auto found = entries_.find(label);
      labels = united(labels, found == entries_.end() ? Labels{label} : found->second);
    }
  }
  if (has_ties) alias.subscripts = std::move(subscripts);
  const int tensor = graph_.add_alias(std::move(alias));
  graph_.labels[tensor] = std::move(labels);
  return tensor;
}

Operation TermAliases::indexed(std::vector<int> inputs, int counter) {
  IndexedOperation own{std::move(inputs), static_cast<int>(term_.data_factors()), lookups_,
                       only_adds(term_), shared_matrix_in(term_)};
  for (std::size_t index = 0; index < lookups_.size(); ++index) {
    if (counted_[index].multiples.empty()) continue;
    own.lookups[index].counter = static_cast<int>(own.inputs.size());
    own.inputs.push_back(add(counter, {counted_[index]}, false));
  }
  Labels entries;
  for (const auto& [position, labels] : entries_) entries = united(entries, labels);
  const double share = graph_.size_of(entries) / elements_with(free_labels_of(term_), term_.sizes);
  own.products = (own.matrix >= 0 ? 1 : products_of_an_element) + products_of_an_entry * share;
  graph_.indexed.push_back(std::move(own));
  return {no_tensor, no_tensor, no_tensor, -1, static_cast<int>(graph_.indexed.size()) - 1};
}

}  // namespace einloom::detail
