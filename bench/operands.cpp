#include "operands.hpp"

#include <cmath>

#include "core/dtypes.hpp"
#include "core/numbers.hpp"
#include "oracle/random.hpp"

namespace einloom::bench {
namespace {

void fill(Tensor& tensor, double scale, oracle::Random& random) {
  const DType dtype = tensor.dtype();
  const auto draw = [&] {
    const double value = random.signed_unit();
    if (dtype == DType::boolean) return value < 0 ? 0.0 : 1.0;
    // A product of odd integers never wraps to 0.
    if (!detail::is_inexact(dtype)) return 2 * std::floor(2 * value) + 1;
    return scale * (value + std::copysign(0.5, value));
  };
  detail::visit_dtype(dtype, [&]<class Stored>(Stored) {
    for (Stored& element : std::span(static_cast<Stored*>(tensor.data()), tensor.size())) {
      const std::complex<double> value{draw(), detail::is_complex_type<Stored> ? draw() : 0};
      element = detail::convert<Stored>(value);
    }
  });
}

}  // namespace

std::vector<Tensor> random_operands(const detail::Problem& problem,
                                    const std::vector<Layout>& layouts) {
  // A sum of n terms of random sign grows as sqrt(n); the axes with that label share the remedy.
  std::vector<double> summed_axes(problem.sizes.size());
  for (const detail::Labels& labels : problem.inputs) {
    for (const detail::Label label : labels) ++summed_axes[label];
  }
  for (const detail::Label label : problem.output) summed_axes[label] = 0;

  oracle::Random random(1);
  std::vector<Tensor> operands;
  for (std::size_t index = 0; index < layouts.size(); ++index) {
    double scale = detail::is_complex(layouts[index].dtype()) ? std::sqrt(0.5) : 1;
    for (std::size_t axis = 0; axis < layouts[index].rank(); ++axis) {
      const double sharers = summed_axes[problem.inputs[index][axis]];
      if (sharers > 0) scale *= std::pow(layouts[index].shape()[axis], -0.5 / sharers);
    }
    fill(operands.emplace_back(layouts[index]), scale, random);
  }
  return operands;
}

}  // namespace einloom::bench
