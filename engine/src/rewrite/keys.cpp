#include "rewrite/keys.hpp"

#include <cmath>

#include "core/dtypes.hpp"

namespace einloom::detail {
namespace {

// By design. Past these a match may be missed, which costs only time.
constexpr int max_orders_tried = 48;
constexpr std::size_t max_leaders_tried = 8;

int kind_of(const Mention* factor) { return 2 * factor->value + (factor->conjugated ? 1 : 0); }

/// The next order that only exchanges factors of one kind. False after the last.
bool next_order(std::vector<const Mention*>& factors) {
  for (auto begin = factors.begin(); begin != factors.end();) {
    const auto end = std::find_if(begin, factors.end(),
                                  [&](const Mention* x) { return kind_of(x) != kind_of(*begin); });
    if (std::next_permutation(begin, end)) return true;
    begin = end;
  }
  return false;
}

/// A number to take out of a sum, and its inverse. Both are exact, so neither rounds anything.
std::pair<Coefficient, Coefficient> scale_of(const Coefficient& leading, bool is_sign_only,
                                             DType dtype) {
  constexpr int max_exponent = 8;
  const Ring ring{dtype};
  const double number = leading.number.real();
  const Coefficient sign = ring.whole(number < 0 ? -1 : 1);
  if (is_sign_only || !std::isnormal(number) || std::abs(std::ilogb(number)) > max_exponent)
    return {sign, sign};
  const double scale = std::ldexp(sign.number.real(), std::ilogb(number));
  return {{scale}, {1 / scale}};
}

}  // namespace

Identity Keys::identify(std::vector<const Mention*> factors, const Labels& kept) {
  std::ranges::sort(factors, {}, [](const Mention* x) { return std::pair(kind_of(x), x); });
  std::vector<int> least;
  std::vector<int> spelling;
  Labels seen;
  Labels axes;
  int tried = 0;
  do {
    spelling.clear();
    seen.clear();
    for (const Mention* factor : factors) {
      spelling.push_back(kind_of(factor));
      for (const Label label : factor->labels) {
        const auto number = static_cast<int>(std::ranges::find(seen, label) - seen.begin());
        if (number == std::ssize(seen)) seen.push_back(label);
        spelling.push_back(2 * number + (holds(kept, label) ? 1 : 0));
      }
    }
    if (tried > 0 && spelling >= least) continue;
    least = spelling;
    axes = seen;
  } while (++tried < max_orders_tried && next_order(factors));
  std::erase_if(axes, [&](Label label) { return !holds(kept, label); });
  const auto key = static_cast<int>(products_.size());
  return {products_.try_emplace(std::move(least), key).first->second, std::move(axes)};
}

std::vector<int> Keys::placed_key(const Product& product) {
  std::vector<const Mention*> factors;
  factors.reserve(product.factors.size());
  for (const Mention& factor : product.factors) factors.push_back(&factor);
  const Identity identity = identify(std::move(factors), distinct(product.output));
  std::vector<int> placed{identity.key};
  for (const Label label : identity.axes)
    placed.push_back(
        static_cast<int>(std::ranges::find(product.output, label) - product.output.begin()));
  return placed;
}

void Keys::merge_like_terms(std::vector<Product>& terms) {
  if (terms.size() < 2) return;
  std::map<std::vector<int>, std::size_t> places;
  std::vector<Product> merged;
  for (Product& term : terms) {
    const std::size_t place =
        writes_diagonal(term) || !may_regroup(term, formulas_.dtype)
            ? merged.size()
            : places.try_emplace(placed_key(term), merged.size()).first->second;
    if (place == merged.size()) {
      merged.push_back(std::move(term));
    } else {
      Coefficient& sum = merged[place].coefficient;
      sum = Ring{formulas_.dtype}.plus(sum, term.coefficient);
    }
  }
  terms = std::move(merged);
}

Product Keys::sum_of(std::vector<Product> terms) {
  const Ring ring{formulas_.dtype};
  const Dims shape = shape_of(terms[0].output, terms[0].sizes);
  const Extents sizes(shape.begin(), shape.end());
  merge_like_terms(terms);
  const bool is_free = std::ranges::all_of(
      terms, [&](const Product& term) { return may_regroup(term, formulas_.dtype); });
  const bool is_sign_only = !is_free || !is_inexact(formulas_.dtype);
  std::vector<std::vector<int>> placed;
  placed.reserve(terms.size());
  for (const Product& term : terms) placed.push_back(placed_key(term));
  const int least_key = std::ranges::min(placed)[0];

  // Any term with the least key may lead: it sets the order of the axes, and the scale.
  std::pair<SumKey, Extents> best;
  Labels best_axes;
  std::pair<Coefficient, Coefficient> best_scale;
  for (std::size_t leader = 0, tried = 0; leader < terms.size() && tried < max_leaders_tried;
       ++leader) {
    if (placed[leader][0] != least_key) continue;
    Labels axes(placed[leader].begin() + 1, placed[leader].end());
    for (const Label axis : first_labels(sizes.size())) {
      if (std::ranges::count(axes, axis) == 0) axes.push_back(axis);
    }
    const auto scale = scale_of(terms[leader].coefficient, is_sign_only, formulas_.dtype);
    std::pair<SumKey, Extents> key;
    for (std::size_t index = 0; index < terms.size(); ++index) {
      std::vector<int> moved = placed[index];
      for (int& axis : std::span(moved).subspan(1))
        axis = static_cast<int>(std::ranges::find(axes, axis) - axes.begin());
      const Coefficient scaled = ring.times(terms[index].coefficient, scale.second);
      key.first.emplace_back(std::move(moved), scaled.number.real(), scaled.integer);
    }
    if (is_free) std::ranges::sort(key.first);
    for (const Label axis : axes) key.second.push_back(sizes[axis]);
    if (tried++ > 0 && !(key < best)) continue;
    best = std::move(key);
    best_axes = std::move(axes);
    best_scale = scale;
  }

  const auto [found, is_new] = sums_.try_emplace(best, static_cast<int>(formulas_.values.size()));
  if (is_new) {
    Value value{"", best.second};
    for (Product& term : terms) {
      Labels output;
      for (const Label axis : best_axes) output.push_back(term.output[axis]);
      term.output = std::move(output);
      term.coefficient = ring.times(term.coefficient, best_scale.second);
    }
    const auto is_fixed = [&](const Product& term) { return is_constant(term, formulas_); };
    value.is_constant = std::ranges::all_of(terms, is_fixed);
    value.terms = std::move(terms);
    formulas_.add(std::move(value));
  }
  return {best_scale.first, {{found->second, best_axes}}, first_labels(sizes.size()), sizes};
}

}  // namespace einloom::detail
