#include <cmath>

#include "core/casting.hpp"
#include "core/semirings.hpp"
#include "einloom/reference.hpp"
#include "ir/problem.hpp"
#include "loops.hpp"
#include "maps.hpp"
#include "statements.hpp"
#include "ties.hpp"

namespace einloom::reference {
namespace {

using detail::Formulas;

template <class Wide>
Wide conjugate(Wide value) {
  if constexpr (std::is_same_v<Wide, Complex>) return std::conj(value);
  return value;
}

/// Adds a term as a statement does: it is rounded to float32 or float64, and then so is the sum.
template <class Wide>
Wide added(Wide sum, Wide term, int exponent, DType dtype) {
  if constexpr (std::is_same_v<Wide, Complex>) {
    return {added(sum.real(), term.real(), exponent, dtype),
            added(sum.imag(), term.imag(), exponent, dtype)};
  } else if constexpr (std::is_same_v<Wide, Real>) {
    term = std::ldexp(term, exponent);
    if (detail::real_of(dtype) == DType::float64)
      return static_cast<double>(sum) + static_cast<double>(term);
    return static_cast<float>(sum) + static_cast<float>(term);
  } else {
    return plus(sum, term);
  }
}

template <class Wide>
void add_product(const detail::Product& product, DType dtype, const std::vector<Layout>& layouts,
                 const Elements<Wide>& known, std::vector<Wide>& target) {
  const Labels summed = summed_labels(product.output, product.sizes.size());
  Indices indices(product.sizes);
  const auto element = [&](const detail::Mention& factor) {
    const Wide value = known[factor.value][indices.offset(factor.labels, layouts[factor.value])];
    return factor.conjugated ? conjugate(value) : value;
  };
  auto next = target.begin();
  indices.loop(product.output, [&] {
    Wide sum{};
    indices.loop(summed, [&] {
      const auto& factors = product.factors;
      Wide all = factors.empty() ? detail::convert<Wide>(Integer{1}) : element(factors[0]);
      for (std::size_t index = 1; index < factors.size(); ++index)
        all = times(all, element(factors[index]));
      sum = plus(sum, all);
    });
    *next = added(*next, scaled(product.coefficient, sum), product.exponent, dtype);
    ++next;
  });
}

/// The same where a product is a sum. Such a program has no numbers.
void add_in_semiring(const detail::Product& product, const Formulas& formulas,
                     const std::vector<Layout>& layouts, const Elements<Real>& known,
                     std::vector<Real>& target) {
  const Labels summed = summed_labels(product.output, product.sizes.size());
  Indices indices(product.sizes);
  auto next = target.begin();
  indices.loop(product.output, [&] {
    indices.loop(summed, [&] {
      Real all = 0;
      for (const detail::Mention& factor : product.factors)
        all += known[factor.value][indices.offset(factor.labels, layouts[factor.value])];
      *next = semiring_plus(formulas.semiring, *next, all);
    });
    *next = added(Real{0}, *next, 0, formulas.dtype);
    ++next;
  });
}

/// A gather or a scatter. Places that no entry reaches stay as they are.
template <class Wide>
void add_tied(const detail::Product& term, int index, const Formulas& formulas,
              const std::vector<View>& inputs, const std::vector<Layout>& layouts,
              const Elements<Wide>& known, std::vector<Wide>& elements) {
  const detail::Value& value = formulas.values[index];
  const auto sum_of = [&](Wide x, Wide y) {
    if constexpr (std::is_same_v<Wide, Real>) {
      if (formulas.semiring != Semiring::sum_product) return semiring_plus(formulas.semiring, x, y);
    }
    return plus(x, y);
  };
  std::vector<std::optional<Wide>> sums(elements.size());
  for_each_entry(term, formulas, inputs, layouts, known, [&](const Indices& indices) {
    const detail::Mention& factor = term.factors[0];
    const Wide next = known[factor.value][indices.offset(factor.labels, layouts[factor.value])];
    std::optional<Wide>& sum = sums[indices.offset(term.output, layouts[index])];
    sum = sum ? sum_of(*sum, next) : next;
  });
  const bool is_first = &term == value.terms.data();
  const DType dtype = value.storage.value_or(formulas.dtype);
  for (std::size_t place = 0; place < sums.size(); ++place) {
    const std::optional<Wide>& sum = sums[place];
    if (!sum) continue;
    Wide& element = elements[place];
    if (is_first && !term.scatters()) {
      element = *sum;
    } else if (formulas.semiring == Semiring::sum_product) {
      element = added(element, *sum, 0, dtype);
    } else {
      element = added(Wide{}, sum_of(element, *sum), 0, dtype);
    }
  }
}

/// Adds a term to the elements of its value.
template <class Wide>
void add_term(const detail::Product& term, const detail::Value& value, const Formulas& formulas,
              const std::vector<Layout>& layouts, const Elements<Wide>& known,
              std::vector<Wide>& elements) {
  if constexpr (std::is_same_v<Wide, Real>) {
    if (formulas.semiring != Semiring::sum_product)
      return add_in_semiring(term, formulas, layouts, known, elements);
  }
  if (!term.map) return add_product(term, formulas.dtype, layouts, known, elements);
  if constexpr (!std::is_same_v<Wide, BoolByte>) {
    const bool is_first = &term == value.terms.data();
    auto next = elements.begin();
    evaluate_map(term, layouts, known, [&](Wide result) {
      // -0 leaves every number as it is.
      *next = added(is_first ? -Wide{} : *next, result, 0, value.storage.value_or(formulas.dtype));
      if (formulas.dtype == DType::boolean && !value.storage)
        *next = rounded(*next, DType::boolean);
      ++next;
    });
  }
}

template <class Wide>
void run_statements(const Formulas& formulas, const std::vector<View>& inputs,
                    const std::vector<MutableView>& outs) {
  Elements<Wide> known(formulas.values.size());
  std::vector<Layout> layouts;
  layouts.reserve(formulas.values.size());
  for (const detail::Value& value : formulas.values)
    layouts.emplace_back(formulas.dtype, value.shape);
  for (const int index : running_order(formulas)) {
    const detail::Value& value = formulas.values[index];
    std::vector<Wide> elements(value.is_counter ? 0 : layouts[index].size());
    if (value.input >= 0) {
      const View& input = inputs[value.input];
      auto next = elements.begin();
      for_each_offset(input.layout(), [&](std::int64_t offset) {
        *next++ = load<Wide>(input, offset, formulas.dtype);
      });
    } else if constexpr (std::is_same_v<Wide, Real>) {
      std::ranges::fill(elements, detail::zero_of(formulas.semiring));
    }
    for (const detail::Product& term : value.terms) {
      if (term.ties.empty()) add_term(term, value, formulas, layouts, known, elements);
      if (!term.ties.empty()) add_tied(term, index, formulas, inputs, layouts, known, elements);
    }
    known[index] = std::move(elements);
  }
  for (std::size_t index = 0; index < outs.size(); ++index) {
    auto next = known[formulas.outputs[index]].begin();
    for_each_offset(outs[index].layout(), [&](std::int64_t offset) {
      store(outs[index], offset, formulas.output_dtype(index), *next++);
    });
  }
}

}  // namespace

std::vector<int> running_order(const Formulas& formulas) {
  std::vector<int> order = detail::first_labels(formulas.values.size());
  std::ranges::stable_sort(order, {}, [&](int index) {
    const detail::Value& value = formulas.values[index];
    return std::pair(value.terms.empty() ? -1 : value.terms[0].statement, !value.name.empty());
  });
  return order;
}

void run_formulas(const Formulas& formulas, const std::vector<View>& inputs,
                  const std::vector<MutableView>& outs) {
  for (const detail::IndexCheck& check : formulas.checks) detail::check_each_index(check, inputs);
  // Comparisons of bools can be counted.
  const bool counts = formulas.has_maps && formulas.dtype == DType::boolean;
  with_wide_type(counts ? DType::int64 : formulas.dtype,
                 [&]<class Wide>(Wide) { run_statements<Wide>(formulas, inputs, outs); });
}

Call bind_call(std::string_view text, const std::map<std::string, View>& inputs,
               const ProgramOptions& options) {
  const detail::ParsedProgram parsed = detail::parse_program(text, options.sizes);
  std::vector<std::string> outputs = detail::output_names(parsed, options.outputs);
  std::vector<View> views = detail::in_order(inputs, detail::input_names(parsed), "input", &parsed);
  detail::check_arithmetic(parsed, options);
  if (options.strip_exponent)
    detail::fail(ErrorKind::argument, "the reference engine strips only an einsum's exponent");
  Formulas formulas = detail::bind_program(parsed, detail::layouts_of(views), options);
  for (std::size_t input = 0; input < views.size() && detail::keeps_integers(options); ++input) {
    if (!detail::is_only_index(parsed, input))
      detail::check_integers(parsed.values[parsed.inputs[input]].name, views[input],
                             formulas.dtype);
  }
  return {std::move(views), std::move(outputs), std::move(formulas)};
}

std::vector<Tensor> run_program(std::string_view text, const ProgramInputs& inputs,
                                const ProgramOptions& options) {
  const Call call = bind_call(text, inputs.by_name(), options);
  std::vector<Tensor> results;
  results.reserve(call.formulas.outputs.size());
  for (const int output : call.formulas.outputs)
    results.emplace_back(call.formulas.output_dtypes[results.size()],
                         call.formulas.values[output].shape);
  run_formulas(call.formulas, call.inputs, {results.begin(), results.end()});
  return results;
}

void run_program_into(std::string_view text, const ProgramInputs& inputs, const ProgramOutputs& out,
                      const ProgramOptions& options) {
  const Call call = bind_call(text, inputs.by_name(), options);
  const std::vector<MutableView> outs = detail::in_order(out.by_name(), call.outputs, "output");
  for (std::size_t index = 0; index < outs.size(); ++index) {
    detail::check_out(call.outputs[index], outs[index].layout(),
                      call.formulas.values[call.formulas.outputs[index]].shape,
                      call.formulas.output_dtypes[index], options.casting);
  }
  detail::check_apart(call.outputs, outs);
  run_formulas(call.formulas, call.inputs, outs);
}

}  // namespace einloom::reference
