#include "rewrite/simplify.hpp"

#include <cmath>
#include <ranges>
#include <utility>

#include "core/dtypes.hpp"
#include "ir/maps/builder.hpp"
#include "rewrite/subscripts/passes.hpp"

namespace einloom::detail {
namespace {

constexpr std::size_t max_joined_factors = 6;  // By design.
constexpr int max_folded_exponent = 16;        // By design: a small part of float32's range.

/// Whether two numbers can be applied as one. If one is far from 1, it is there to keep its tensor
/// in range.
bool may_fold(const Coefficient& outer, const Coefficient& inner, DType dtype) {
  const double size = std::abs(outer.number.real() * inner.number.real());
  return !is_inexact(dtype) || std::abs(inner.number.real()) == 1 ||
         (std::abs(std::logb(size)) <= max_folded_exponent &&
          std::abs(std::logb(inner.number.real())) <= max_folded_exponent);
}

bool is_only_term(const Value& value) {
  return value.terms.size() == 1 && !writes_diagonal(value.terms[0]) && value.terms[0].is_einsum();
}

/// A number, or a tensor that is at most permuted, scaled and broadcast.
bool is_restatement(const Value& value) {
  return is_only_term(value) && value.terms[0].factors.size() <= 1 && !sums(value.terms[0]);
}

/// Whether it adds each element of its one factor to one element of its value.
bool is_permutation(const Product& product) {
  return product.factors.size() == 1 && !writes_diagonal(product) && product.is_einsum() &&
         std::ranges::is_permutation(product.factors[0].labels, product.output);
}

/// Whether a permutation can take over the terms that it reads. Only an einsum is scaled or
/// conjugated.
bool may_take_over(const Product& permutation, const Value& read) {
  return read.input < 0 && !read.storage &&
         (std::ranges::all_of(read.terms, &Product::is_einsum) ||
          (permutation.coefficient.number == 1.0 && !permutation.factors[0].conjugated));
}

/// The terms of the value that a permutation reads, as terms of the value that it writes.
std::vector<Product> permuted(std::vector<Product> terms, const Product& permutation, DType dtype) {
  const Mention& factor = permutation.factors[0];
  for (Product& term : terms) {
    Labels output;
    for (const Label label : permutation.output)
      output.push_back(
          term.output[std::ranges::find(factor.labels, label) - factor.labels.begin()]);
    term.output = std::move(output);
    term.scale(permutation.coefficient, dtype);
    for (Mention& inner : term.factors) inner.conjugated = inner.conjugated != factor.conjugated;
  }
  return terms;
}

/// Whether a restatement's elements are its factor's, or its number, with no rounding.
bool is_exact(const Product& restatement) {
  int exponent = 0;
  return restatement.factors.empty() ||
         std::abs(std::frexp(restatement.coefficient.number.real(), &exponent)) == 0.5;
}

class Inliner {
 public:
  Inliner(Formulas& formulas, std::span<const int> needed, bool joins_products)
      : formulas_(formulas),
        joins_products_(joins_products),
        readers_(count_readers(formulas, needed)),
        constant_elements_(formulas.has_maps ? max_constant_elements(formulas) : HUGE_VAL) {}

  /// After all that it reads.
  void rewrite(Value& value) {
    bool reads_constant = false;
    bool reads_other = false;
    for (Product& term : value.terms) {
      if (term.is_einsum()) absorb_factors(term);
      for (const Mention& factor : term.factors)
        (formulas_.values[factor.value].is_constant ? reads_constant : reads_other) = true;
    }
    if (value.input < 0)
      value.is_constant =
          reads_constant && !reads_other && may_be_constant(value, constant_elements_);
  }

 private:
  bool may_absorb(const Product& term, int read) const {
    const Value& value = formulas_.values[read];
    if (!is_only_term(value)) return false;
    const Product& inner = value.terms[0];
    const bool fits = joins_products_ && readers_[read] == 1 &&
                      term.factors.size() + inner.factors.size() <= max_joined_factors + 1;
    // Substituting takes time in proportion to the term, and a long one has many places.
    if (!fits && (!is_restatement(value) || term.factors.size() > max_joined_factors)) return false;
    if (!may_fold(term.coefficient, inner.coefficient, formulas_.dtype)) return false;
    // A product cancels nothing, so it moves a sum over a label by less than that sum's rounding.
    return !value.is_formed || (is_restatement(value) && is_exact(inner)) ||
           (!sums(inner) && sums(term));
  }

  void absorb_factors(Product& term) {
    // What is put in goes last, and has been rewritten already.
    for (std::size_t place = term.factors.size(); place-- > 0;) {
      const int read = term.factors[place].value;
      if (!may_absorb(term, read)) continue;
      const Value& value = formulas_.values[read];
      Product joined = substituted(term, place, value.terms[0], formulas_.dtype);
      if (joined.exponent != 0) continue;
      term = std::move(joined);
      const bool is_still_read = --readers_[read] > 0;
      for (const Mention& factor : value.terms[0].factors) {
        if (is_still_read) ++readers_[factor.value];
        if (value.is_formed) formulas_.values[factor.value].is_formed = true;
      }
    }
  }

  Formulas& formulas_;
  bool joins_products_;
  std::vector<int> readers_;
  double constant_elements_;
};

}  // namespace

std::vector<int> needed_values(const Formulas& formulas, std::span<const int> roots) {
  std::vector<int> order;
  std::vector<bool> is_seen(formulas.values.size());
  // A value, and whether what it reads is done.
  std::vector<std::pair<int, bool>> waiting;
  for (auto root = roots.rbegin(); root != roots.rend(); ++root) waiting.emplace_back(*root, false);
  while (!waiting.empty()) {
    const auto [value, is_ready] = waiting.back();
    waiting.pop_back();
    if (is_ready) order.push_back(value);
    if (is_seen[value]) continue;
    is_seen[value] = true;
    waiting.emplace_back(value, true);
    const std::vector<Product>& terms = formulas.values[value].terms;
    for (auto term = terms.rbegin(); term != terms.rend(); ++term) {
      for (const Mention& factor : term->factors) waiting.emplace_back(factor.value, false);
    }
  }
  return order;
}

std::vector<int> count_readers(const Formulas& formulas, std::span<const int> needed) {
  std::vector<int> readers(formulas.values.size());
  for (const int value : needed) {
    for (const Product& term : formulas.values[value].terms) {
      for (const Mention& factor : term.factors) ++readers[factor.value];
    }
  }
  for (const int output : formulas.outputs) ++readers[output];
  return readers;
}

void drop_idle_axes(Formulas& formulas, std::span<const Layout> inputs) {
  const Ring ring{formulas.dtype};
  const auto kept_axes = [&](const Value& value, const auto& per_axis) {
    std::remove_cvref_t<decltype(per_axis)> kept;
    for (std::size_t axis = 0; axis < per_axis.size(); ++axis) {
      if (value.input >= 0 ? varies_along(inputs[value.input], axis) : value.shape[axis] != 1)
        kept.push_back(per_axis[axis]);
    }
    return kept;
  };
  const auto respell = [&](const Value& value, int& spelling) {
    if (spelling < 0) return;
    std::vector<std::string> kept = kept_axes(value, formulas.spellings[spelling]);
    if (kept.size() == value.shape.size()) return;
    spelling = static_cast<int>(formulas.spellings.size());
    formulas.spellings.push_back(std::move(kept));
  };
  for (Value& value : formulas.values) {
    respell(value, value.spelling);
    std::erase_if(value.terms, [](const Product& x) { return std::ranges::count(x.sizes, 0) > 0; });
    for (Product& term : value.terms) {
      term.output = kept_axes(value, term.output);
      for (Mention& factor : term.factors) {
        const Value& read = formulas.values[factor.value];
        factor.labels = kept_axes(read, factor.labels);
        respell(read, factor.spelling);
      }
      if (!term.ties.empty()) drop_idle_ties(term);
      if (term.map || (value.storage && term.ties.empty())) {
        MapBuilder builder = builder_for(term);
        const int root =
            term.map ? builder.include(term) : builder.read(term.factors[0], *value.storage);
        term = builder.term(root, term.output, all_labels(term),
                            term.map ? term.map->reduction : Reduction::sum);
        continue;
      }
      const Labels left = free_labels_of(term);
      for (Label label = 0; label < std::ssize(term.sizes); ++label) {
        if (!holds(left, label) && !term.is_tied(label))
          term.scale(ring.whole(term.sizes[label]), formulas.dtype);
      }
      term = compacted(std::move(term));
    }
  }
  for (Value& value : formulas.values) value.shape = kept_axes(value, value.shape);
}

void compute_in_outputs(Formulas& formulas) {
  std::vector<bool> is_taken(formulas.values.size());
  for (const int output : formulas.outputs) is_taken[output] = true;
  for (const int output : formulas.outputs) {
    std::vector<Product>& terms = formulas.values[output].terms;
    if (terms.size() != 1 || !is_permutation(terms[0]) || terms[0].coefficient.number != 1.0)
      continue;
    Product copy = terms[0];
    Mention& factor = copy.factors[0];
    Value& read = formulas.values[factor.value];
    if (!may_take_over(copy, read) || read.is_constant || is_taken[factor.value]) continue;
    is_taken[factor.value] = true;
    terms = permuted(std::move(read.terms), copy, formulas.dtype);
    formulas.values[output].is_formed = is_inexact(formulas.dtype);
    factor.value = output;
    std::swap(factor.labels, copy.output);
    read.terms = {compacted(std::move(copy))};
  }
}

void inline_values(Formulas& formulas, bool joins_products, const Poll& poll) {
  const std::vector<int> needed = needed_values(formulas, formulas.outputs);
  Inliner inliner(formulas, needed, joins_products);
  for (const int value : needed) {
    poll();
    inliner.rewrite(formulas.values[value]);
  }
}

void merge_sums(Formulas& formulas, const Poll& poll) {
  const std::vector<int> needed = needed_values(formulas, formulas.outputs);
  const std::vector<int> readers = count_readers(formulas, needed);
  const bool rounds = is_inexact(formulas.dtype);
  const auto is_reducing_map = [](const Value& read) {
    return !read.terms.empty() && read.terms[0].map && sums(read.terms[0]);
  };
  const auto may_merge = [&](const Product& term) {
    return is_permutation(term) && readers[term.factors[0].value] == 1 &&
           may_take_over(term, formulas.values[term.factors[0].value]) &&
           !is_reducing_map(formulas.values[term.factors[0].value]) &&
           (!rounds || std::abs(term.coefficient.number.real()) == 1);
  };
  std::vector<Product> waiting;  // The next one last.
  const auto open = [&](std::vector<Product> terms) {
    // The first addition of a sum gives the same either way round.
    if (terms.size() > 1 && !may_merge(terms[0]) && may_merge(terms[1]))
      std::swap(terms[0], terms[1]);
    std::ranges::move(std::views::reverse(terms), std::back_inserter(waiting));
  };
  // Readers come first, so that each term of a long chain is moved once.
  for (const int value : std::views::reverse(needed)) {
    std::vector<Product>& terms = formulas.values[value].terms;
    for (open(std::exchange(terms, {})); !waiting.empty();) {
      poll();
      Product term = std::move(waiting.back());
      waiting.pop_back();
      if (may_merge(term) && (!rounds || terms.empty())) {
        open(permuted(std::exchange(formulas.values[term.factors[0].value].terms, {}), term,
                      formulas.dtype));
      } else {
        terms.push_back(std::move(term));
      }
    }
    if (!rounds) std::ranges::stable_sort(terms, {}, &Product::statement);
  }
}

}  // namespace einloom::detail
