#include "rewrite/rewrite.hpp"

#include <bit>
#include <cmath>
#include <ranges>

#include "core/dtypes.hpp"
#include "rewrite/factoring.hpp"
#include "rewrite/simplify.hpp"
#include "rewrite/subscripts/passes.hpp"

namespace einloom::detail {
namespace {

// By design: all that is kept may have so many times `max_constant_elements`, or the largest one's
// elements.
constexpr double kept_growth = 16;

/// Marks what a program of floats has fixed by the way it is written.
void fix_roundings(Formulas& formulas) {
  for (Value& value : formulas.values) {
    value.is_formed = value.is_formed || !value.name.empty();
    for (Product& term : value.terms) term.keeps_place = !sums(term);
  }
}

/// Shares each exponent evenly between the coefficient and as few scalar factors as can hold it.
void spell_out_exponents(Formulas& formulas) {
  const int most = max_exponent_of(formulas.dtype) - 4;  // Leaves room for the mantissa.
  for (const int value : needed_values(formulas, formulas.outputs)) {
    std::vector<Product> terms = std::move(formulas.values[value].terms);
    for (Product& term : terms) {
      for (int parts = (std::abs(term.exponent) + most - 1) / most; parts > 1; --parts) {
        const int share = term.exponent / parts;
        const Product power{{std::ldexp(1.0, share)}, {}, {}, {}};
        term.factors.push_back({formulas.add({"", {}, {power}}), {}});
        term.exponent -= share;
      }
      term.coefficient = {std::ldexp(term.coefficient.number.real(), term.exponent)};
      term.exponent = 0;
    }
    formulas.values[value].terms = std::move(terms);
  }
}

/// Turns the parts of ordered products into values, each key once.
class StepWriter {
 public:
  StepWriter(Formulas& formulas, const Subexpressions& subexpressions, bool shares)
      : formulas_(formulas), subexpressions_(subexpressions), shares_(shares) {}

  Product last_step(const Ordered& ordered) {
    const Product& product = ordered.product;
    if (!ordered.takes_step(ordered.all())) return product;
    // A step that broadcasts or writes a diagonal does nothing else.
    const bool is_direct = ordered.parts.back().identity.axes.size() == product.output.size() &&
                           !(shares_ && subexpressions_.shares_whole(ordered));
    Product step = product;
    step.factors = is_direct ? inputs_of(ordered, ordered.all())
                             : std::vector{tensor_of(ordered, ordered.all())};
    return compacted(std::move(step));
  }

 private:
  std::vector<Mention> inputs_of(const Ordered& ordered, Subset set) {
    const Subset left = ordered.parts[set].left;
    if (left == 0) return {ordered.product.factors[std::countr_zero(set)]};
    return {tensor_of(ordered, set ^ left), tensor_of(ordered, left)};
  }

  Mention tensor_of(const Ordered& ordered, Subset set) {
    if (!ordered.takes_step(set)) return ordered.product.factors[std::countr_zero(set)];
    const auto& [key, axes] = ordered.parts[set].identity;
    if (!shares_ || !made_.contains(key)) {
      const Product step{Ring{formulas_.dtype}.whole(1), inputs_of(ordered, set), axes,
                         ordered.product.sizes};
      made_[key] = named(step, formulas_).factors[0].value;
    }
    return {made_[key], axes};
  }

  Formulas& formulas_;
  const Subexpressions& subexpressions_;
  bool shares_;
  std::map<int, int> made_;
};

/// One term that only adds a constant, which is the sum of `terms` in their order.
Product gathered(std::vector<Product> terms, Formulas& formulas, Keys& keys) {
  const Dims shape = shape_of(terms[0].output, terms[0].sizes);
  const int statement = terms.back().statement;
  // The sum leaves out the axes that all its terms are broadcast along.
  Labels axes;
  for (const Label axis : first_labels(shape.size())) {
    const auto varies = [&](const Product& x) {
      return holds(labels_of(x.factors), x.output[axis]);
    };
    if (std::ranges::any_of(terms, varies)) axes.push_back(axis);
  }
  for (Product& term : terms) {
    Labels output;
    for (const Label axis : axes) output.push_back(term.output[axis]);
    term.output = std::move(output);
    term.keeps_place = is_inexact(formulas.dtype);
    term = compacted(std::move(term));
  }
  Product sum = keys.sum_of(std::move(terms));
  Value& constant = formulas.values[sum.factors[0].value];
  constant.is_constant = true;
  constant.is_formed = is_inexact(formulas.dtype);
  for (Label& label : sum.factors[0].labels) label = axes[label];
  sum.output = first_labels(shape.size());
  sum.sizes.assign(shape.begin(), shape.end());
  sum.statement = statement;
  return sum;
}

/// Leaves the constant terms of a sum nothing to do but add a tensor. Those that it begins with
/// become one, and in integers all do.
void gather_constants(int value, Formulas& formulas, Keys& keys) {
  std::vector<Product> terms = std::move(formulas.values[value].terms);
  const auto is_fixed = [&](const Product& term) {
    return is_constant(term, formulas) && !writes_diagonal(term) && term.is_einsum();
  };
  const auto is_known = [&](const Product& term) {
    return is_fixed(term) || (term.factors.empty() && !writes_diagonal(term) && !term.map);
  };
  if (!is_inexact(formulas.dtype)) std::ranges::stable_partition(terms, is_fixed);
  const auto end = std::ranges::find_if_not(terms, is_known);
  if (end - terms.begin() > 1 && std::any_of(terms.begin(), end, is_fixed)) {
    terms[0] = gathered({terms.begin(), end}, formulas, keys);
    terms.erase(terms.begin() + 1, end);
  }
  for (Product& term : terms) {
    if (is_fixed(term) && (term.factors.size() > 1 || sums(term)))
      term = gathered({term}, formulas, keys);
  }
  formulas.values[value].terms = std::move(terms);
}

/// The constants that the work of a run reads. Those that there is no room for become such work,
/// or a recurrence on bound tensors would keep every one of its values.
std::vector<int> constants_to_keep(const Formulas& formulas) {
  const std::vector<int> needed = needed_values(formulas, formulas.outputs);
  const auto is_candidate = [&](int value) {
    return formulas.values[value].is_constant && formulas.values[value].input < 0;
  };
  double largest = max_constant_elements(formulas);
  for (const int value : needed) {
    if (is_candidate(value)) largest = std::max(largest, elements_of(formulas.values[value]));
  }
  double room = kept_growth * largest;
  std::vector<bool> is_read(formulas.values.size());
  for (const int output : formulas.outputs) is_read[output] = true;
  std::vector<int> kept;
  for (const int value : std::views::reverse(needed)) {
    if (!is_read[value]) continue;
    if (is_candidate(value) && elements_of(formulas.values[value]) <= room) {
      room -= elements_of(formulas.values[value]);
      kept.push_back(value);
      continue;
    }
    for (const Product& term : formulas.values[value].terms) {
      for (const Mention& factor : term.factors) is_read[factor.value] = true;
    }
  }
  std::ranges::reverse(kept);
  return kept;
}

void choose_orders(OrderedTerms& terms, Subexpressions& subexpressions, const Poll& poll) {
  std::vector<Ordered*> all;
  for (auto& [value, sum] : terms) {
    for (Ordered& term : sum) all.push_back(&term);
  }
  subexpressions.choose_together(all, poll);
}

}  // namespace

void rewrite_as_steps(Formulas& formulas, const Rewriting& rewriting) {
  const Poll& poll = rewriting.host.poll;
  const bool rounds = is_inexact(formulas.dtype);
  if (rounds) {
    fix_roundings(formulas);
    spell_out_exponents(formulas);
  }
  inline_values(formulas, true, poll);
  // Terms are factored within a sum, and only integers may be factored across statements.
  if (!rounds) merge_sums(formulas, poll);
  Keys keys(formulas);
  const Naming name = [&](const Product& pair) {
    return rewriting.shares ? keys.sum_of({pair}) : named(pair, formulas);
  };
  // Only the search for one term's order knows of slices.
  const auto is_searched = [&](const Product& term) {
    return term.is_einsum() && term.factors.size() > (rewriting.shares ? max_shared_factors : 2);
  };
  SearchRequest request = rewriting.request;
  if (request.seconds) {
    double count = 0;
    for (const Value& value : formulas.values)
      count += static_cast<double>(std::ranges::count_if(value.terms, is_searched));
    *request.seconds /= std::max(count, 1.0);
  }
  for (const int value : needed_values(formulas, formulas.outputs)) {
    std::vector<Product> terms = std::move(formulas.values[value].terms);
    for (Product& term : terms) {
      if (is_searched(term))
        term = in_pairs(std::move(term), request, rewriting.host, formulas.dtype, name);
    }
    keys.merge_like_terms(terms);
    formulas.values[value].terms = std::move(terms);
  }

  Subexpressions subexpressions(formulas, keys, rewriting.machine, max_constant_elements(formulas));
  OrderedTerms terms;
  for (const int value : needed_values(formulas, formulas.outputs)) {
    for (const Product& term : formulas.values[value].terms) {
      poll();
      terms[value].push_back(subexpressions.describe(term));
      if (!rewriting.shares) subexpressions.choose(terms[value].back(), true);
    }
  }
  if (rewriting.shares) {
    choose_orders(terms, subexpressions, poll);
    factor_sums(terms, formulas, keys, subexpressions, poll);
  }

  StepWriter writer(formulas, subexpressions, rewriting.shares);
  for (const auto& [value, sum] : terms) {
    poll();
    std::vector<Product> steps;
    for (const Ordered& term : sum) steps.push_back(writer.last_step(term));
    formulas.values[value].terms = std::move(steps);
  }
  inline_values(formulas, false, poll);
  compute_in_outputs(formulas);
  inline_values(formulas, false, poll);
  merge_sums(formulas, poll);
  set_scatters_apart(formulas);
}

Formulas split_off_constants(Formulas& formulas, int input_count) {
  Keys keys(formulas);
  // An output is written at each run, so a constant one becomes a copy.
  for (int& output : formulas.outputs) {
    const Value& value = formulas.values[output];
    if (!value.is_constant) continue;
    const Labels labels = first_labels(value.shape.size());
    const Product copy{Ring{formulas.dtype}.whole(1),
                       {{output, labels}},
                       labels,
                       {value.shape.begin(), value.shape.end()}};
    output = formulas.add(
        {.name = value.name, .shape = value.shape, .terms = {copy}, .spelling = value.spelling});
  }
  for (const int value : needed_values(formulas, formulas.outputs)) {
    if (!formulas.values[value].is_constant) gather_constants(value, formulas, keys);
  }

  Formulas constants{formulas.values, constants_to_keep(formulas), formulas.dtype,
                     formulas.semiring};
  constants.spellings = formulas.spellings;
  for (const int value : constants.outputs) {
    formulas.values[value].input = input_count++;
    formulas.values[value].terms.clear();
  }
  return constants;
}

}  // namespace einloom::detail
