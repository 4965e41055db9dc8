#include "einloom/reference.hpp"

#include <cmath>

#include "core/casting.hpp"
#include "core/semirings.hpp"
#include "ir/problem.hpp"
#include "loops.hpp"

namespace einloom::reference {
namespace {

using detail::Problem;
using reference::plus;
using reference::times;

/// value * 2^power. The power is 0 unless the exponent is stripped.
template <class Wide>
struct Scaled {
  Wide value;
  std::int64_t power = 0;

  bool has_magnitude() const {
    if constexpr (is_floating<Wide>) return std::isnormal(std::abs(value));
    return false;
  }

  Scaled with_power(std::int64_t wanted) const {
    if constexpr (is_floating<Wide>) {
      if (wanted != power && has_magnitude()) {
        const auto shift = std::clamp<std::int64_t>(power - wanted, -100'000, 100'000);
        return {value * std::ldexp(Real{1}, static_cast<int>(shift)), wanted};
      }
    }
    return {value, wanted};
  }

  /// With a value near 1, so that no number of factors leaves the range.
  Scaled normalised() const {
    if constexpr (is_floating<Wide>) {
      if (has_magnitude()) return with_power(power + std::ilogb(std::abs(value)));
    }
    return *this;
  }
};

template <class Wide>
Scaled<Wide> plus(const Scaled<Wide>& x, const Scaled<Wide>& y) {
  const bool x_leads =
      x.power == y.power || !y.has_magnitude() || (x.has_magnitude() && x.power > y.power);
  const std::int64_t power = x_leads ? x.power : y.power;
  return {plus(x.with_power(power).value, y.with_power(power).value), power};
}

template <class Wide>
Scaled<Wide> times(const Scaled<Wide>& x, const Scaled<Wide>& y) {
  return {times(x.value, y.value), x.power + y.power};
}

template <class Wide>
void expand_loops(const Problem& problem, Operands operands, const MutableView& out,
                  const detail::Scaling& scaling, Semiring semiring, const RunOptions& options) {
  const Labels summed = summed_labels(problem.output, problem.sizes.size());
  double all_terms = 1;
  for (const std::int64_t size : problem.sizes) all_terms *= static_cast<double>(size);
  std::int64_t terms = 0;
  const auto count_term = [&] {
    if (++terms % (1 << 20) != 0 || !options.progress) return;
    if (!options.progress(static_cast<double>(terms) / all_terms)) {
      detail::fail(ErrorKind::cancelled, "the einsum was cancelled");
    }
  };

  const DType dtype = problem.compute_dtype;
  Indices indices(problem.sizes);
  const bool strips = options.exponent != nullptr;
  const auto kept_in_range = [&](const Scaled<Wide>& x) { return strips ? x.normalised() : x; };
  const auto element = [&](std::size_t operand) {
    const View& view = operands[operand];
    return Scaled<Wide>{
        load<Wide>(view, indices.offset(problem.inputs[operand], view.layout()), dtype)};
  };
  const bool is_plain = semiring == Semiring::sum_product;
  const auto add = [&](const Scaled<Wide>& x, const Scaled<Wide>& y) -> Scaled<Wide> {
    if constexpr (std::is_same_v<Wide, Real>) {
      if (!is_plain) return {semiring_plus(semiring, x.value, y.value)};
    }
    return plus(x, y);
  };

  // Nothing is stored until all is read, since `out` may overlap an operand.
  Tensor buffer(DType::complex128, {out.size(), (sizeof(Scaled<Wide>) + 15) / 16});
  auto* next = static_cast<Scaled<Wide>*>(buffer.data());
  std::optional<std::int64_t> largest_power;
  indices.loop(problem.output, [&] {
    Scaled<Wide> sum{detail::convert<Wide>(detail::zero_of(semiring))};
    indices.loop(summed, [&] {
      Scaled<Wide> product = element(0);
      for (std::size_t operand = 1; operand < operands.size(); ++operand) {
        product = kept_in_range(is_plain ? times(product, element(operand))
                                         : plus(product, element(operand)));
      }
      sum = add(sum, product);
      count_term();
    });
    sum = kept_in_range(sum);
    if (strips && sum.has_magnitude())
      largest_power = std::max(largest_power.value_or(sum.power), sum.power);
    *next++ = {scaled(scaling.alpha, sum.value), sum.power};
  });
  const std::int64_t power = largest_power.value_or(0);
  if (strips) *options.exponent = static_cast<double>(power) * std::log10(2.0);

  const View old = out;
  next = static_cast<Scaled<Wide>*>(buffer.data());
  indices.loop(problem.output, [&] {
    const std::int64_t offset = indices.offset(problem.output, out.layout());
    Wide value = next++->with_power(power).value;
    if (scaling.beta.number != 0.0) {
      value = plus(value, scaled(scaling.beta, load<Wide>(old, offset, dtype)));
    }
    store(out, offset, dtype, value);
  });
}

void evaluate(const Problem& problem, Operands operands, const MutableView& out,
              const Options& planned, const RunOptions& options, bool has_out) {
  detail::check_run(planned.semiring, planned.strip_exponent, options);
  const DType dtype = problem.compute_dtype;
  const detail::Scaling scaling = detail::resolve_scaling(options, dtype, has_out);
  detail::check_scales(options, dtype, out.dtype(), planned.casting);
  with_wide_type(dtype, [&]<class Wide>(Wide) {
    expand_loops<Wide>(problem, operands, out, scaling, planned.semiring, options);
  });
}

}  // namespace

Tensor einsum(const Equation& equation, Operands operands, const Options& options,
              const RunOptions& run_options) {
  const Problem problem = detail::bind_problem(equation, detail::layouts_of(operands), options);
  Tensor result(problem.result);
  evaluate(problem, operands, result, options, run_options, false);
  return result;
}

void einsum_into(const Equation& equation, Operands operands, const MutableView& out,
                 const Options& options, const RunOptions& run_options) {
  const Problem problem = detail::bind_problem(equation, detail::layouts_of(operands),
                                               detail::with_output(options, out.layout()));
  evaluate(problem, operands, out, options, run_options, true);
}

}  // namespace einloom::reference
