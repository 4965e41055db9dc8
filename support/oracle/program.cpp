#include "oracle/program.hpp"

#include <cmath>
#include <limits>

#include "core/dtypes.hpp"
#include "oracle/bounded.hpp"
#include "oracle/elements.hpp"
#include "oracle/formulas.hpp"
#include "oracle/semirings.hpp"
#include "reference/statements.hpp"

namespace einloom::oracle {
namespace {

using detail::Formulas;
using detail::Product;
using detail::Value;

constexpr double infinity = std::numeric_limits<double>::infinity();

std::vector<Tensor> outputs_of(const Formulas& formulas, const std::vector<View>& inputs) {
  std::vector<Tensor> outputs;
  outputs.reserve(formulas.outputs.size());
  for (const int value : formulas.outputs)
    outputs.emplace_back(formulas.dtype, formulas.values[value].shape);
  reference::run_formulas(formulas, inputs, {outputs.begin(), outputs.end()});
  return outputs;
}

/// To `stored`, by way of `via`.
Tensor converted(const View& tensor, DType via, DType stored) {
  Tensor result(stored, tensor.shape());
  reference::run_formulas({{{"", tensor.shape(), {}, 0}}, {0}, via}, {tensor}, {result});
  return result;
}

bool is_index_array(const Formulas& formulas, int input) {
  for (const Value& value : formulas.values) {
    for (const Product& term : value.terms) {
      for (const detail::Mention& array : std::span(term.factors).subspan(term.data_factors())) {
        if (formulas.values[array.value].input == input) return true;
      }
    }
  }
  return false;
}

/// Every value of a program, as its readers get it.
std::vector<Tensor> values_of(Formulas formulas, const std::vector<View>& inputs) {
  const DType arithmetic = detail::is_half(formulas.dtype) ? DType::float32 : formulas.dtype;
  std::vector<Tensor> read;
  read.reserve(inputs.size());
  for (const View& input : inputs) {
    const bool is_kept = is_index_array(formulas, static_cast<int>(read.size()));
    read.push_back(is_kept ? row_major_copy(input) : converted(input, formulas.dtype, arithmetic));
  }
  formulas.dtype = arithmetic;
  formulas.outputs.clear();
  formulas.output_dtypes.clear();
  for (int value = 0; value < std::ssize(formulas.values); ++value)
    formulas.outputs.push_back(value);
  return outputs_of(formulas, {read.begin(), read.end()});
}

std::span<double> elements_of(Tensor& tensor) {
  return {tensor.data<double>(), static_cast<std::size_t>(tensor.size())};
}

double summed_terms_of(const Product& term) {
  double count = 1;
  for (std::size_t label = term.output.size(); label < term.sizes.size(); ++label)
    count *= static_cast<double>(term.sizes[label]);
  return count;
}

/// Follows a program's values in their order, and bounds the error of each element.
class RunningError {
 public:
  explicit RunningError(DType dtype)
      : epsilon_(compute_epsilon(dtype)),
        smallest_(detail::real_of(dtype) == DType::float64
                      ? std::numeric_limits<double>::denorm_min()
                      : std::numeric_limits<float>::denorm_min()) {}

  void add(const Value& value, const Tensor& elements) {
    Known known{magnitudes(elements), Tensor(DType::float64, value.shape)};
    std::ranges::fill(elements_of(known.errors), 0);
    if (value.input < 0) {
      bound_statement(value, known);
    } else {
      for (std::int64_t index = 0; index < elements.size(); ++index) {
        const Number number = load(elements, index);
        known.grain = std::min({known.grain, grain_of(number.real()), grain_of(number.imag())});
      }
    }
    auto error = elements_of(known.errors).begin();
    for (double& size : elements_of(known.sizes)) {
      known.errs = known.errs || *error != 0;
      size += *error++;
    }
    known_.push_back(std::move(known));
  }

  const Tensor& errors(int value) const { return known_[value].errors; }

 private:
  struct Known {
    Tensor sizes;  ///< The most that each element's magnitude can be, with its error.
    Tensor errors;
    double grain = infinity;  ///< Divides every element.
    bool errs = false;
  };

  /// The sums of a term's absolute products, with errors in place of the factor at `erring`.
  Tensor absolute(Product term, const Dims& shape, std::size_t erring = SIZE_MAX) const {
    Formulas formulas{{}, {}, DType::float64};
    std::vector<View> inputs;
    for (detail::Mention& factor : term.factors) {
      const Known& read = known_[factor.value];
      inputs.push_back(inputs.size() == erring ? read.errors : read.sizes);
      factor.value =
          formulas.add({"", read.sizes.shape(), {}, static_cast<int>(inputs.size()) - 1});
    }
    term.coefficient = {std::abs(term.coefficient.number)};
    formulas.outputs = {formulas.add({"", shape, {std::move(term)}})};
    return std::move(outputs_of(formulas, inputs)[0]);
  }

  /// Whether every multiple of `grain` up to `size` is a number of the arithmetic dtype.
  bool holds(double size, double grain) const {
    return grain >= smallest_ && size * epsilon_ < 2 * grain;
  }

  static void add_to(std::span<double> sums, Tensor part) {
    std::ranges::transform(sums, elements_of(part), sums.begin(), std::plus());
  }

  void bound_statement(const Value& value, Known& known) const {
    const std::span<double> errors = elements_of(known.errors);
    std::vector<double> sums(errors.size());
    double growth = 0;
    bool adds_exact_terms = true;
    for (const Product& term : value.terms) {
      const double number = std::abs(term.coefficient.number);
      double grain = std::ldexp(grain_of(number), term.exponent);
      for (std::size_t place = 0; place < term.factors.size(); ++place) {
        const Known& read = known_[term.factors[place].value];
        grain = std::isinf(read.grain) || std::isinf(grain) ? infinity : grain * read.grain;
        if (read.errs) add_to(errors, absolute(term, value.shape, place));
      }
      Tensor sizes = absolute(term, value.shape);
      const bool is_copy = term.factors.size() <= 1 && grain_of(number) == number;
      const auto is_exact = [&](double size) { return holds(is_copy ? 0 : size, grain); };
      adds_exact_terms = adds_exact_terms && summed_terms_of(term) <= 1 &&
                         std::ranges::all_of(elements_of(sizes), is_exact);
      add_to(sums, std::move(sizes));
      known.grain = std::min(known.grain, grain);
      growth = std::max(
          growth, std::sqrt(summed_terms_of(term)) + static_cast<double>(term.factors.size()));
    }
    growth += std::sqrt(static_cast<double>(value.terms.size()));
    for (std::size_t index = 0; index < errors.size(); ++index) {
      if (errors[index] == 0 && (adds_exact_terms || holds(sums[index], known.grain))) continue;
      errors[index] += 4 * growth * (epsilon_ * sums[index] + smallest_);
    }
  }

  double epsilon_;
  double smallest_;
  std::vector<Known> known_;  ///< By value.
};

}  // namespace

std::vector<Expectation> expect_outputs(std::string_view text,
                                        const std::map<std::string, View>& inputs, Match match,
                                        const ProgramOptions& options,
                                        std::span<const DType> dtypes) {
  const auto [views, names, formulas] = reference::bind_call(text, inputs, options);
  if (formulas.has_maps) return expect_of_formulas(formulas, views, match, dtypes);
  const std::vector<Tensor> values = values_of(formulas, views);
  std::vector<Expectation> expectations;
  for (const int output : formulas.outputs) {
    const DType stored = dtypes.empty() ? formulas.dtype : dtypes[expectations.size()];
    expectations.emplace_back(converted(values[output], formulas.dtype, stored));
  }
  if (match == Match::exact || !detail::is_inexact(formulas.dtype)) return expectations;
  if (formulas.semiring != Semiring::sum_product) {
    const std::vector<double> errors = semiring_errors(formulas, views, values);
    for (std::size_t index = 0; index < expectations.size(); ++index) {
      const int output = formulas.outputs[index];
      expectations[index].allow_each(formulas.dtype,
                                     std::vector(values[output].size(), errors[output]));
    }
    return expectations;
  }
  RunningError running(formulas.dtype);
  for (std::size_t value = 0; value < values.size(); ++value)
    running.add(formulas.values[value], values[value]);
  for (std::size_t index = 0; index < expectations.size(); ++index)
    expectations[index].allow(formulas.dtype, 1, running.errors(formulas.outputs[index]));
  return expectations;
}

}  // namespace einloom::oracle
