#include "oracle/semirings.hpp"

#include "oracle/elements.hpp"
#include "oracle/expectation.hpp"
#include "reference/statements.hpp"
#include "reference/ties.hpp"

namespace einloom::oracle {
namespace {

using detail::Formulas;
using detail::Product;

double largest_finite(const Tensor& elements) {
  double largest = 0;
  for (std::int64_t place = 0; place < elements.size(); ++place) {
    const double size = std::abs(load(elements, place));
    if (std::isfinite(size)) largest = std::max(largest, size);
  }
  return largest;
}

/// The most that any one element of the term's value gets.
double summands_of(const Product& term, int value, const Formulas& formulas,
                   const std::vector<View>& inputs, const std::vector<Layout>& layouts) {
  double most = 1;
  if (term.ties.empty()) {
    for (const detail::Label label : reference::summed_labels(term.output, term.sizes.size()))
      most *= std::max<double>(term.sizes[label], 1);
    return most;
  }
  std::vector<double> counts(layouts[value].size());
  // A semiring has no argmin, so every index array is an input.
  const reference::Elements<reference::Real> none;
  reference::for_each_entry(term, formulas, inputs, layouts, none, [&](const auto& indices) {
    most = std::max(most, ++counts[indices.offset(term.output, layouts[value])]);
  });
  return most;
}

}  // namespace

std::vector<double> semiring_errors(const Formulas& formulas, const std::vector<View>& inputs,
                                    std::span<const Tensor> values) {
  std::vector<Layout> layouts;
  std::vector<double> sizes;
  for (const Tensor& elements : values) {
    layouts.push_back(elements.layout());
    sizes.push_back(largest_finite(elements));
  }
  std::vector<double> errors(values.size());
  for (const int value : reference::running_order(formulas)) {
    double count = 0;
    double size = 0;
    std::size_t factors = 0;
    for (const Product& term : formulas.values[value].terms) {
      double own_error = 0;
      double own_size = 0;
      for (const detail::Mention& factor : std::span(term.factors).first(term.data_factors())) {
        own_error += errors[factor.value];
        own_size += sizes[factor.value];
      }
      // A maximum or a logsumexp moves no further than any of its summands.
      errors[value] = std::max(errors[value], own_error);
      size = std::max(size, own_size);
      factors = std::max(factors, term.data_factors());
      count += summands_of(term, value, formulas, inputs, layouts);
    }
    const bool takes_logs = formulas.semiring == Semiring::log && count > 1;
    if (factors <= 1 && !takes_logs) continue;
    const double growth = static_cast<double>(factors) + (takes_logs ? std::sqrt(count) : 0);
    errors[value] += 4 * growth * compute_epsilon(formulas.dtype) *
                     (size + (takes_logs ? 1 + std::log(count) : 0));
  }
  return errors;
}

}  // namespace einloom::oracle
