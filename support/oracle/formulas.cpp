#include "oracle/formulas.hpp"

#include "oracle/bounded.hpp"
#include "reference/maps.hpp"
#include "reference/statements.hpp"
#include "reference/ties.hpp"

namespace einloom::oracle {
namespace {

using detail::Formulas;
using detail::Map;
using detail::MapNode;
using detail::Op;
using detail::Product;
using detail::Reduction;
using detail::Value;

using Elements = std::vector<Bounded>;

/// The product of a term that has no formula, factor by factor.
Map map_of(const Product& term, DType type) {
  Map map;
  const auto add = [&](const MapNode& node) {
    map.nodes.push_back(node);
    return static_cast<int>(map.nodes.size()) - 1;
  };
  const Number number = std::ldexp(term.coefficient.number.real(), term.exponent);
  int product = add({.op = Op::number, .type = type, .number = {number}});
  for (int factor = 0; factor < std::ssize(term.factors); ++factor) {
    int read = add({.op = Op::load, .type = type, .factor = factor});
    if (term.factors[factor].conjugated) read = add({Op::conj, type, {read, -1, -1}});
    product = add({Op::multiply, type, {product, read, -1}});
  }
  return map;
}

bool reduces(const Product& term) { return term.sizes.size() > term.output.size(); }
bool multiplies(Op op) { return op == Op::multiply || op == Op::divide; }

/// For each node: whether the root is a product of it and others.
std::vector<bool> factors_of_root(const Map& map) {
  std::vector<bool> is_factor(map.nodes.size());
  is_factor.back() = true;
  for (std::size_t index = map.nodes.size(); index-- > 0;) {
    const Op op = map.nodes[index].op;
    const bool passes_on =
        multiplies(op) || op == Op::negate || op == Op::conj || op == Op::convert;
    if (!is_factor[index] || !passes_on) continue;
    for (const int input : map.nodes[index].inputs()) is_factor[input] = true;
  }
  return is_factor;
}

/// A sum in any order. If it `is_factored`, what its summands share may be taken out of it.
Bounded sum_of(std::span<const Bounded> summands, DType type, bool is_factored) {
  Bounded sum{{}, 0, true};
  reference::Complex total;
  double sizes = 0;
  double grain = HUGE_VAL;
  for (const Bounded& summand : summands) {
    if (summand.is_surely_nan(type)) return {summand.value};
    total += summand.value;
    sum.error += summand.error;
    if (summand.is_finite()) sizes += std::abs(summand.value);
    grain = std::min(grain, grain_of(summand.value));
  }
  sum.value = Number(reference::rounded(total, type));
  const Format format = format_of(type);
  if (sum.error > 0 || !holds_multiples(type, sizes, grain)) {
    const double growth = std::sqrt(static_cast<double>(summands.size())) + 1;
    sum.error += 4 * growth * (format.epsilon * (sizes + sum.error) + format.smallest);
  }
  const bool may_overflow = !(sizes + sum.error < format.largest);
  if (!sum.is_finite()) {
    const bool is_open = detail::is_complex(type) || (is_factored && detail::is_nan(sum.value));
    sum.error = is_open ? undetermined : 0;
  }
  if (may_overflow) sum.error = undetermined;
  return sum;
}

/// Any reduction but a sum.
Bounded reduced(std::span<const Bounded> elements, const Map& map) {
  const auto result_at = [&](double side) {
    reference::Reducer<reference::Complex> reducer(map);
    for (const Bounded& x : elements)
      reducer.take(reference::Complex(x.value) + reference::Real{side == 0 ? 0 : side * x.error});
    return Number(reducer.result());
  };
  const DType type = map.root().type;
  Bounded result{result_at(0), 0, map.reduction < Reduction::argmin};
  if (!std::ranges::all_of(elements, &Bounded::is_determined)) return {result.value, undetermined};
  if (map.reduction >= Reduction::argmin) {
    const Bounded& best = elements[static_cast<std::size_t>(result.value.real())];
    const auto is_rival = [&](const Bounded& x) { return &x != &best && may_swap(x, best); };
    return {result.value, std::ranges::any_of(elements, is_rival) ? undetermined : 0};
  }
  if (detail::is_complex(type)) {
    const Op op = map.reduction == Reduction::max ? Op::maximum : Op::minimum;
    Bounded best = elements[0];
    for (const Bounded& x : elements.subspan(1)) best = bounded_result(op, type, best, x);
    return best;
  }
  if (!result.is_finite()) return result;
  result.error =
      std::max(std::abs(result_at(1) - result.value), std::abs(result_at(-1) - result.value));
  if (map.reduction == Reduction::logsumexp) {
    // The sum's relative error is an absolute one of its logarithm.
    const double growth = std::sqrt(static_cast<double>(elements.size())) + 1;
    result.error += 4 * format_of(type).epsilon * (growth + std::abs(result.value));
  }
  return result;
}

/// None, unless the number may be truncated to either of two integers.
double error_as_integer(const Bounded& x, DType dtype, DType stored) {
  if (x.error == 0) return 0;
  const Format format = format_of(dtype);
  const double reach = x.error + format.epsilon * std::abs(x.value) + format.smallest;
  const bool is_settled = stored == DType::boolean ? std::abs(x.value) > reach
                                                   : std::trunc(x.value.real() - reach) ==
                                                         std::trunc(x.value.real() + reach);
  return is_settled ? 0 : undetermined;
}

/// Follows a program's values in their running order.
class FormulaErrors {
 public:
  FormulaErrors(const Formulas& formulas, const std::vector<View>& inputs)
      : formulas_(formulas), inputs_(inputs), type_(detail::map_type_for(formulas.dtype)) {
    for (const Value& value : formulas.values) layouts_.emplace_back(type_, value.shape);
    places_.resize(layouts_.size());
    known_.resize(layouts_.size());
    as_factors_.resize(layouts_.size());
  }

  void add(int index, const Tensor& elements) {
    const Value& value = formulas_.values[index];
    const auto around_reference = [&](Elements found) {
      found.resize(elements.size());
      for (std::int64_t place = 0; place < elements.size(); ++place) {
        Bounded& own = found[place];
        const Number wanted = load(elements, place);
        if (own.error > 0 && own.is_determined() && own.is_finite())
          own.error += std::abs(wanted - own.value);
        if (std::isnan(own.error)) own.error = undetermined;
        own.value = wanted;
      }
      return found;
    };
    for (std::int64_t place = 0; value.input < 0 && place < elements.size(); ++place)
      places_[index].push_back(load(elements, place).real());
    if (!value.terms.empty() && !value.terms.back().ties.empty()) {
      const Product& term = value.terms.back();
      const int source = term.factors[0].value;
      known_[index] =
          around_reference(term.scatters() ? scattered(index) : gathered(term, known_[source]));
      if (!term.scatters() && !as_factors_[source].empty())
        as_factors_[index] = around_reference(gathered(term, as_factors_[source]));
      return;
    }
    known_[index] = around_reference(value.terms.empty() ? Elements() : of_statement(value));
    // A named product, unlike a named sum, may be regrouped with a sum that it is a factor of.
    if (value.terms.size() == 1 && !reduces(value.terms[0]))
      as_factors_[index] = around_reference(of_term(value.terms[0], true));
  }

  /// Of an output as it is stored.
  std::vector<double> errors(std::size_t output, DType stored) const {
    const Elements& elements = known_[formulas_.outputs[output]];
    std::vector<double> errors;
    errors.reserve(elements.size());
    for (const Bounded& element : elements) {
      errors.push_back(detail::is_inexact(stored)
                           ? element.error
                           : error_as_integer(element, formulas_.dtype, stored));
    }
    return errors;
  }

 private:
  static bool is_regrouped(const Product& term) {
    return !term.map || (reduces(term) && term.map->reduction == Reduction::sum);
  }

  /// Calls `visit(indices, from, is_settled)`. An entry is not settled if rounding can move an
  /// argmin that it follows.
  template <class Visit>
  void for_each_entry(const Product& term, const Visit& visit) const {
    reference::for_each_entry(
        term, formulas_, inputs_, layouts_, places_, [&](const auto& indices) {
          const auto offset = [&](const detail::Mention& read) {
            return indices.offset(read.labels, layouts_[read.value]);
          };
          const auto is_settled = [&](const detail::Mention& array) {
            return known_[array.value][offset(array)].error == 0;
          };
          visit(indices, offset(term.factors[0]),
                std::ranges::all_of(std::span(term.factors).subspan(1), is_settled));
        });
  }

  Elements gathered(const Product& term, const Elements& source) const {
    Dims shape;
    for (const detail::Label label : term.output) shape.push_back(term.sizes[label]);
    const Layout layout(type_, shape);
    Elements elements(layout.size());
    for_each_entry(term, [&](const auto& indices, std::int64_t from, bool is_settled) {
      elements[indices.offset(term.output, layout)] =
          is_settled ? source[from] : Bounded{source[from].value, undetermined};
    });
    return elements;
  }

  /// By element: what a scatter of this value adds up. Its products and its sums over labels may be
  /// regrouped with the scatter, but terms that sum no label are added first.
  std::vector<Elements> summands_of(int source, bool& is_factored) const {
    const std::vector<Product>& terms = formulas_.values[source].terms;
    const bool is_formed = terms.size() > 1 && std::ranges::none_of(terms, reduces);
    std::vector<Elements> summands(known_[source].size());
    for (std::size_t place = 0; is_formed && place < summands.size(); ++place)
      summands[place] = {known_[source][place]};
    if (is_formed) return summands;
    for (const Product& term : terms) {
      auto next = summands.begin();
      const bool is_sum = !term.map || term.map->reduction == Reduction::sum;
      for_each_element(term, is_sum, [&](const Map& map, const Elements& roots, bool has_factors) {
        is_factored = is_factored || has_factors;
        if (is_sum) next->insert(next->end(), roots.begin(), roots.end());
        if (!is_sum) next->push_back(reduced(roots, map));
        ++next;
      });
    }
    return summands;
  }

  /// Each place is one sum, of its old value and the entries that reach it.
  Elements scattered(int index) const {
    const std::vector<Product>& terms = formulas_.values[index].terms;
    const Product& term = terms.back();
    bool is_factored = false;
    const std::vector<Elements> entries = summands_of(term.factors[0].value, is_factored);
    std::vector<Elements> sums;
    for (const Bounded& old : known_[terms[0].factors[0].value])
      sums.push_back({bounded_result(Op::convert, type_, old)});
    bool all_settled = true;
    for_each_entry(term, [&](const auto& indices, std::int64_t from, bool is_settled) {
      Elements& sum = sums[indices.offset(term.output, layouts_[index])];
      sum.insert(sum.end(), entries[from].begin(), entries[from].end());
      all_settled = all_settled && is_settled;
    });
    Elements elements;
    for (const Elements& sum : sums) {
      elements.push_back(sum.size() == 1 ? sum[0] : sum_of(sum, type_, is_factored));
      if (!all_settled) elements.back().error = undetermined;
    }
    return elements;
  }

  Elements of_statement(const Value& value) const {
    std::vector<Elements> terms;
    terms.reserve(value.terms.size());
    for (const Product& term : value.terms) terms.push_back(of_term(term, is_regrouped(term)));
    const DType type = value.storage.value_or(type_);
    const bool is_ordered = terms.size() == 1 || std::ranges::none_of(value.terms, reduces);
    Elements elements;
    Elements summands;
    for (std::size_t place = 0; place < terms[0].size(); ++place) {
      summands.clear();
      for (const Elements& term : terms) summands.push_back(term[place]);
      Bounded& sum =
          elements.emplace_back(is_ordered ? bounded_result(Op::convert, type, summands[0])
                                           : sum_of(summands, type, true));
      for (std::size_t next = 1; is_ordered && next < summands.size(); ++next)
        sum = bounded_result(Op::add, type, sum, summands[next]);
    }
    return elements;
  }

  Elements of_term(const Product& term, bool regroups) const {
    Elements elements;
    for_each_element(term, regroups, [&](const Map& map, const Elements& roots, bool is_factored) {
      elements.push_back(map.reduction != Reduction::sum ? reduced(roots, map)
                         : !reduces(term)                ? roots[0]
                                          : sum_of(roots, map.root().type, is_factored));
    });
    return elements;
  }

  /// Calls `visit(map, roots, is_factored)` with what each element of the term reduces.
  template <class Visit>
  void for_each_element(const Product& term, bool regroups, const Visit& visit) const {
    const Map map = term.map ? *term.map : map_of(term, type_);
    const std::vector<bool> is_factor =
        regroups ? factors_of_root(map) : std::vector<bool>(map.nodes.size());
    bool is_factored = false;
    reference::Indices indices(term.sizes);
    Elements nodes;
    const auto evaluate = [&](const MapNode& node) -> Bounded {
      const bool is_free = is_factor[nodes.size()];
      if (node.op == Op::number)
        return bounded_result(Op::convert, node.type, {node.number.number});
      if (node.factor >= 0) {
        const int value = term.factors[node.factor].value;
        const auto offset = indices.offset(term.factors[node.factor].labels, layouts_[value]);
        if (node.op == Op::index) return {static_cast<double>(offset)};
        const bool is_opened = is_free && !as_factors_[value].empty();
        is_factored = is_factored || is_opened;
        const Bounded& read = (is_opened ? as_factors_ : known_)[value][offset];
        return node.type == type_ && !formulas_.values[value].storage
                   ? read
                   : bounded_result(Op::convert, node.type, read);
      }
      const auto input = [&](int place) {
        return place < arity_of(node.op) ? nodes[node.arguments[place]] : Bounded{};
      };
      // A number is compared with itself alike, however it was rounded.
      if (is_comparison(node.op) && node.arguments[0] == node.arguments[1] &&
          input(0).is_determined())
        return bounded_result(node.op, node.type, {input(0).value}, {input(0).value});
      if (!is_free || !multiplies(node.op))
        return bounded_result(node.op, node.type, input(0), input(1), input(2));
      is_factored = true;
      return regrouped_result(node.op, node.type, input(0), input(1));
    };

    const detail::Labels summed = reference::summed_labels(term.output, term.sizes.size());
    Elements roots;
    indices.loop(term.output, [&] {
      roots.clear();
      indices.loop(summed, [&] {
        nodes.clear();
        for (const MapNode& node : map.nodes) nodes.push_back(evaluate(node));
        roots.push_back(nodes.back());
      });
      visit(map, roots, is_factored);
    });
  }

  const Formulas& formulas_;
  const std::vector<View>& inputs_;
  DType type_;

  // By value.
  std::vector<Layout> layouts_;
  std::vector<Elements> known_;
  std::vector<Elements> as_factors_;
  reference::Elements<reference::Real> places_;  ///< Of those that are not inputs, as indices.
};

}  // namespace

std::vector<Expectation> expect_of_formulas(const Formulas& formulas,
                                            const std::vector<View>& inputs, Match match,
                                            std::span<const DType> dtypes) {
  const std::size_t count = formulas.outputs.size();
  std::vector<Tensor> tensors;
  tensors.reserve(count + formulas.values.size());
  for (std::size_t index = 0; index < count; ++index) {
    tensors.emplace_back(dtypes.empty() ? formulas.output_dtype(index) : dtypes[index],
                         formulas.values[formulas.outputs[index]].shape);
  }
  const bool rounds = match != Match::exact && detail::is_inexact(formulas.dtype);
  std::vector<int> order = rounds ? reference::running_order(formulas) : std::vector<int>();
  std::erase_if(order, [&](int value) { return formulas.values[value].is_counter; });
  Formulas all = formulas;
  for (const int value : order) {
    all.outputs.push_back(value);
    all.output_dtypes.push_back(DType::complex128);
    tensors.emplace_back(DType::complex128, formulas.values[value].shape);
  }
  reference::run_formulas(all, inputs, {tensors.begin(), tensors.end()});

  FormulaErrors errors(formulas, inputs);
  for (std::size_t step = 0; step < order.size(); ++step)
    errors.add(order[step], tensors[count + step]);
  std::vector<Expectation> expectations;
  for (std::size_t index = 0; index < count; ++index) {
    Expectation& expectation = expectations.emplace_back(std::move(tensors[index]));
    if (rounds)
      expectation.allow_each(formulas.dtype, errors.errors(index, expectation.expected().dtype()));
  }
  return expectations;
}

}  // namespace einloom::oracle
