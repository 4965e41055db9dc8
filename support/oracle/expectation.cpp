#include "oracle/expectation.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "core/dtypes.hpp"
#include "core/text.hpp"
#include "einloom/reference.hpp"
#include "oracle/elements.hpp"

namespace einloom::oracle {
namespace {

using detail::concat;
using detail::to_text;

Tensor sums_of_absolute_products(const Equation& equation, Operands operands,
                                 const RunOptions& scaling, const Dims& shape,
                                 const std::optional<View>& old) {
  std::vector<Tensor> inputs;
  inputs.reserve(operands.size());
  for (const View& operand : operands) inputs.push_back(magnitudes(operand));
  Tensor sums = old ? magnitudes(*old) : Tensor(DType::float64, shape);
  reference::einsum_into(equation, std::vector<View>(inputs.begin(), inputs.end()), sums, {},
                         {.alpha = std::abs(value_of(scaling.alpha).number),
                          .beta = std::abs(value_of(scaling.beta).number),
                          .progress = scaling.progress});
  return sums;
}

/// Where a product is a sum: the largest sum of its factors' finite sizes, and what log adds.
Tensor largest_terms(const Equation& equation, Operands operands, double terms,
                     const RunOptions& run) {
  std::vector<Tensor> inputs;
  for (const View& operand : operands) {
    Tensor& sizes = inputs.emplace_back(magnitudes(operand));
    std::replace_if(
        sizes.data<double>(), sizes.data<double>() + sizes.size(),
        [](double x) { return !std::isfinite(x); }, 0);
  }
  Tensor largest = reference::einsum(equation, std::vector<View>(inputs.begin(), inputs.end()),
                                     {.semiring = Semiring::max_plus}, {.progress = run.progress});
  for (double& size : std::span(largest.data<double>(), largest.size()))
    size = terms > 0 ? size + 1 + std::log(terms) : 0;
  return largest;
}

}  // namespace

Format format_of(DType dtype) {
  if (dtype == DType::float16) return {0x1p-10, 0x1p-24, 65504};
  if (dtype == DType::bfloat16) return {0x1p-7, 0x1p-133, 0x1.fep127};
  if (dtype == DType::float32 || dtype == DType::complex64) {
    return {std::numeric_limits<float>::epsilon(), std::numeric_limits<float>::denorm_min(),
            std::numeric_limits<float>::max()};
  }
  return {std::numeric_limits<double>::epsilon(), std::numeric_limits<double>::denorm_min(),
          std::numeric_limits<double>::max()};
}

Tensor magnitudes(const View& tensor) {
  Tensor result(DType::float64, tensor.shape());
  auto* next = result.data<double>();
  for (const std::int64_t offset : offsets_of(tensor.layout())) {
    *next++ = std::abs(load(tensor, offset));
  }
  return result;
}

double all_terms(const detail::Problem& problem) {
  return problem.result.size() == 0
             ? 0
             : summed_terms(problem) * static_cast<double>(problem.result.size());
}

double summed_terms(const detail::Problem& problem) {
  std::vector<std::int64_t> sizes = problem.sizes;
  for (const detail::Label label : problem.output) sizes[label] = 1;
  double terms = 1;
  for (const std::int64_t size : sizes) terms = size == 0 ? 0 : terms * static_cast<double>(size);
  return terms;
}

double compute_epsilon(DType dtype) {
  return format_of(detail::is_half(dtype) ? DType::float32 : dtype).epsilon;
}

Expectation::Expectation(const Equation& equation, Operands operands, Match match, Options options,
                         const RunOptions& scaling, const std::optional<View>& old) {
  options.order = Order::row_major;
  options.output.reset();
  if (old) {
    options.output = Layout(old->dtype(), old->shape());
    expected_ = row_major_copy(*old);
    reference::einsum_into(equation, operands, *expected_, options, scaling);
  } else {
    expected_ = reference::einsum(equation, operands, options, scaling);
  }
  const auto problem = detail::bind_problem(equation, detail::layouts_of(operands), options);
  if (match == Match::exact || !detail::is_inexact(problem.compute_dtype)) return;
  const double growth = std::sqrt(summed_terms(problem)) + static_cast<double>(operands.size());
  allow(problem.compute_dtype, 4 * growth * compute_epsilon(problem.compute_dtype),
        options.semiring == Semiring::sum_product
            ? sums_of_absolute_products(equation, operands, scaling, expected_->shape(), old)
            : largest_terms(equation, operands, summed_terms(problem), scaling));
}

void Expectation::allow(DType compute_dtype, double factor, const Tensor& sums) {
  // A result is rounded to the compute dtype and then to the output's, so the coarser counts.
  const Format compute = format_of(compute_dtype);
  const Format output = format_of(expected_->dtype());
  const double spacing = std::max(compute.epsilon, output.epsilon);
  const double smallest = std::max(compute.smallest, output.smallest);
  largest_finite_ = std::min(compute.largest, output.largest);

  const View expected = *expected_;
  for (std::int64_t index = 0; index < sums.size(); ++index) {
    const double size = std::min(std::abs(load(expected, index)), largest_finite_);
    tolerances_.push_back(factor * sums.data<double>()[index] + spacing * size + smallest);
  }
}

void Expectation::allow_each(DType compute_dtype, std::span<const double> errors) {
  Tensor sums(DType::float64, expected_->shape());
  std::ranges::copy(errors, sums.data<double>());
  allow(compute_dtype, 1, sums);
  for (std::size_t index = 0; index < errors.size(); ++index) {
    if (std::isinf(errors[index])) {
      waived_.push_back(static_cast<std::int64_t>(index));
    } else if (errors[index] == 0) {
      tolerances_[index] = 0;
    }
  }
}

bool Expectation::accepts(const View& result, std::int64_t index, const View& expected) const {
  if (std::ranges::binary_search(waived_, index)) return true;
  if (!detail::is_inexact(result.dtype())) {
    const std::size_t bytes = size_of(result.dtype());
    return std::memcmp(static_cast<const std::byte*>(result.data()) + index * bytes,
                       static_cast<const std::byte*>(expected.data()) + index * bytes, bytes) == 0;
  }
  const Number got = load(result, index);
  const Number wanted = load(expected, index);
  // The engines' NaNs may differ in sign and payload.
  const auto is_nan = [](Number x) { return std::isnan(x.real()) || std::isnan(x.imag()); };
  if (got == wanted || (is_nan(got) && is_nan(wanted))) return true;
  if (tolerances_.empty() || tolerances_[index] == 0) return false;

  // Near the end of the range, one engine may round to infinity and the other not.
  const auto finite = [&](double x) { return std::clamp(x, -largest_finite_, largest_finite_); };
  const double real = finite(got.real()) - finite(wanted.real());
  const double imag = finite(got.imag()) - finite(wanted.imag());
  return (imag == 0 ? std::abs(real) : std::hypot(real, imag)) <= tolerances_[index];
}

std::optional<std::string> Expectation::fault_in(const View& result, const Dims& origin) const {
  const View expected = *expected_;
  if (result.dtype() != expected.dtype() || result.shape() != expected.shape()) {
    return concat("the result is ", to_text(result.layout()), ", but should be ",
                  name_of(expected.dtype()), " of shape ", to_text(expected.shape()));
  }
  const Tensor copy = row_major_copy(result);
  if (same_bits(copy, *expected_)) return std::nullopt;

  const View got = copy;
  std::int64_t wrong = 0;
  std::int64_t first = 0;
  for (std::int64_t index = 0; index < got.size(); ++index) {
    if (!accepts(got, index, expected) && wrong++ == 0) first = index;
  }
  if (wrong == 0) return std::nullopt;
  return concat("element ", index_text(first, got.shape(), origin), " is ",
                element_text(got, first), ", expected ", element_text(expected, first),
                ", tolerance ", tolerances_.empty() ? 0 : tolerances_[first], " (", wrong, " of ",
                got.size(), " wrong)");
}

}  // namespace einloom::oracle
