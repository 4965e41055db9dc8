#include "rewrite/products.hpp"

#include <cmath>
#include <utility>

#include "core/dtypes.hpp"

namespace einloom::detail {
namespace {

// By design: a constant part may have so many times the bound elements, or so many.
constexpr double constant_growth = 2;
constexpr double least_constant_elements = 1 << 17;

}  // namespace

Labels labels_of(std::span<const Mention> factors) {
  Labels all;
  for (const Mention& factor : factors)
    all.insert(all.end(), factor.labels.begin(), factor.labels.end());
  return distinct(std::move(all));
}

Dims shape_of(const Labels& labels, const Extents& sizes) {
  Dims shape;
  for (const Label label : labels) shape.push_back(sizes[label]);
  return shape;
}

double elements_of(const Value& value) {
  return elements_with(first_labels(value.shape.size()), {value.shape.begin(), value.shape.end()});
}

double max_constant_elements(const Formulas& formulas) {
  double elements = 0;
  for (const Value& value : formulas.values) {
    if (value.input >= 0 && value.is_constant) elements += elements_of(value);
  }
  return std::max(constant_growth * elements, least_constant_elements);
}

bool sums(const Product& product) {
  return !std::ranges::includes(distinct(product.output), labels_of(product.factors));
}

Labels free_labels_of(const Product& term) {
  const Labels all = united(labels_of(term.factors), distinct(term.output));
  return term.ties.empty() ? all : term.free_labels(all);
}

bool only_adds(const Product& term) {
  return writes_diagonal(term) ||
         (!term.ties.empty() && free_labels_of(term) != distinct(term.output));
}

bool is_strided(const Product& term) {
  if (term.ties.empty() || term.factors.size() > 1) return false;
  // A place gives a label if its multiple is more than all the smaller ones can add up to.
  Labels open = free_labels_of(term);
  std::erase_if(open, [&](Label label) { return std::ranges::count(term.output, label) > 0; });
  for (const Tie& tie : term.ties) {
    if (std::ranges::count(term.output, tie.label) == 0) continue;
    std::vector<Affine::Multiple> steps = tie.shift.multiples;
    std::erase_if(steps, [&](const auto& step) { return !holds(open, step.label); });
    std::ranges::sort(steps, {}, [](const auto& step) { return std::abs(step.times); });
    std::int64_t reach = 0;
    const bool are_apart = std::ranges::all_of(steps, [&](const auto& step) {
      const std::int64_t times = std::abs(step.times);
      return std::exchange(reach, saturated(reach, term.sizes[step.label] - 1, times)) < times;
    });
    if (are_apart) std::erase_if(open, [&](Label label) { return tie.shift.times(label) != 0; });
  }
  return open.empty();
}

const Product* indexed_gather_of(const Value& value) {
  if (value.terms.size() != 1) return nullptr;
  const Product& term = value.terms[0];
  return term.data_factors() == 1 && term.factors.size() > 1 && !only_adds(term) ? &term : nullptr;
}

int max_exponent_of(DType dtype) { return real_of(dtype) == DType::float64 ? 1022 : 126; }

bool may_regroup(const Product& term, DType dtype) {
  const double number = term.coefficient.number.real();
  return !term.keeps_place && term.is_einsum() &&
         (!is_inexact(dtype) || number == 0 ||
          3 * std::abs(std::logb(number)) <= max_exponent_of(dtype));
}

Product substituted(Product product, std::size_t place, const Product& inner, DType dtype) {
  const Ring ring{dtype};
  const auto data = static_cast<int>(product.data_factors());
  const auto inner_data = static_cast<int>(inner.data_factors());
  const Mention replaced = std::move(product.factors[place]);
  product.factors.erase(product.factors.begin() + static_cast<std::ptrdiff_t>(place));
  product.scale(inner.coefficient, dtype);

  Labels outer = first_labels(inner.sizes.size());
  for (Label& label : outer) label += static_cast<Label>(product.sizes.size());
  product.sizes.insert(product.sizes.end(), inner.sizes.begin(), inner.sizes.end());
  for (std::size_t axis = 0; axis < inner.output.size(); ++axis)
    outer[inner.output[axis]] = replaced.labels[axis];
  for (Tie& tie : product.ties) tie.index += tie.index < 0 ? 0 : inner_data - 1;
  for (const Tie& tie : inner.ties) {
    const int index = tie.index < 0 ? -1 : tie.index + static_cast<int>(product.factors.size());
    Affine shift{tie.shift.constant};
    for (const auto [label, times] : tie.shift.multiples) shift.add(outer[label], times);
    product.ties.push_back({outer[tie.label], std::move(shift), index});
  }
  for (int index = 0; index < std::ssize(inner.factors); ++index) {
    Mention factor = inner.factors[index];
    for (Label& label : factor.labels) label = outer[label];
    factor.conjugated = factor.conjugated != replaced.conjugated;
    product.factors.insert(
        index < inner_data ? product.factors.begin() + data - 1 + index : product.factors.end(),
        std::move(factor));
  }

  // A sum along a label that `inner` broadcast has equal terms.
  const Labels left = free_labels_of(product);
  for (const Label label : distinct(replaced.labels)) {
    if (!holds(left, label)) product.scale(ring.whole(product.sizes[label]), dtype);
  }
  return compacted(std::move(product));
}

bool is_constant(const Product& product, const Formulas& formulas) {
  return !product.factors.empty() && std::ranges::all_of(product.factors, [&](const Mention& x) {
    return formulas.values[x.value].is_constant;
  });
}

Product named(const Product& product, Formulas& formulas) {
  const int value = formulas.add({"",
                                  shape_of(product.output, product.sizes),
                                  {compacted(product)},
                                  -1,
                                  is_constant(product, formulas)});
  return {product.coefficient, {{value, product.output}}, product.output, product.sizes};
}

Product in_pairs(Product product, const SearchRequest& request, const SearchHost& host, DType dtype,
                 const Naming& name) {
  const Ring ring{dtype};
  Network network{{}, {}, product.sizes};
  const auto varying = [&](Labels labels) {
    std::erase_if(labels, [&](Label label) { return product.sizes[label] < 2; });
    return distinct(std::move(labels));
  };
  // An empty label is no concern of the search, but every pair that has it must keep it.
  Network whole{{}, distinct(product.output), product.sizes};
  for (const Mention& factor : product.factors) {
    network.inputs.push_back(varying(factor.labels));
    whole.inputs.push_back(distinct(factor.labels));
  }
  network.output = varying(product.output);
  const Tree tree = search_order(network, request, host);
  const std::vector<Labels> kept = labels_along(whole, tree);

  std::vector<Mention> tensors = std::move(product.factors);
  for (const auto [left, right] : std::span(tree).first(tree.size() - 1)) {
    host.poll();
    const Labels& labels = kept[tensors.size()];
    Product found = name(
        compacted({ring.whole(1), {tensors[left], tensors[right]}, labels, {}}, product.sizes));
    for (Label& label : found.factors[0].labels) label = labels[label];
    tensors.push_back(std::move(found.factors[0]));
    product.scale(found.coefficient, dtype);
  }
  product.factors = {tensors[tree.back().left], tensors[tree.back().right]};
  return compacted(std::move(product));
}

}  // namespace einloom::detail
