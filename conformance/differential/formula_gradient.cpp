#include "formula_gradient.hpp"

#include <cmath>
#include <stdexcept>

#include "einloom/reference.hpp"
#include "oracle/elements.hpp"
#include "oracle/program.hpp"

namespace einloom::differential {
namespace {

using detail::concat;
using oracle::Match;

constexpr double step = 0x1p-20;
constexpr double relative_tolerance = 1e-5;

/// On a slope: some thousand roundings of numbers near 1, divided by the step.
constexpr double noise = 0x1p-42 / step;

DType widest(DType dtype) { return detail::is_complex(dtype) ? DType::complex128 : DType::float64; }

/// All three are row-major.
Tensor moved(const ViewParameter& point, const View& direction, double distance) {
  Tensor result(point.dtype(), point.shape());
  for (std::int64_t index = 0; index < result.size(); ++index) {
    oracle::store(result, index,
                  oracle::load(point, index) + distance * oracle::load(direction, index));
  }
  return result;
}

double absolute_inner(const View& x, const View& y) {
  const Tensor first = oracle::magnitudes(x);
  const Tensor second = oracle::magnitudes(y);
  return inner(first, second);
}

}  // namespace

bool check_formula_gradient(const ProgramCase& item, const PlanProgram& plan,
                            oracle::Random& random) {
  const std::vector<std::string>& names = item.source.inputs;
  if (!detail::is_inexact(item.output_dtypes[0]) ||
      names.size() == item.written.index_ranges.size())
    return false;
  const std::string& output = item.source.outputs[0];
  const ProgramOptions options{
      .outputs = {output}, .compute_dtype = widest(item.dtype), .sizes = item.written.sizes};
  std::vector<std::shared_ptr<const Tensor>> inputs;
  std::vector<std::shared_ptr<const Tensor>> directions;
  std::vector<std::string> wrt;
  for (const Layout& given : item.call.inputs) {
    if (auto indices = item.indices_for(inputs.size(), random)) {
      inputs.push_back(std::move(indices));
      directions.emplace_back();
      continue;
    }
    const DType dtype = detail::is_complex(item.dtype) ? widest(given.dtype()) : DType::float64;
    const bool varies = wrt.empty() || random.chance(0.7);
    if (varies) wrt.push_back(names[inputs.size()]);
    inputs.push_back(filled({dtype, given.shape(), given.strides()}, Match::within_bound, random));
    directions.push_back(varies ? filled({dtype, given.shape()}, Match::within_bound, random)
                                : nullptr);
  }
  const Dims& shape = item.written.assigned.at(output);
  const auto cotangent =
      filled({widest(item.output_dtypes[0]), shape}, Match::within_bound, random);
  double one = 1;
  const View weights = shape.empty() ? View(&one, {}) : View(*cotangent);

  std::map<std::string, View> point;
  for (const auto& input : inputs) point.emplace(names[point.size()], *input);
  const oracle::Expectation middle =
      std::move(oracle::expect_outputs(item.written.text, point, Match::within_bound, options)[0]);
  const auto slope_to = [&](double distance) {
    std::map<std::string, View> near = point;
    std::vector<Tensor> tensors;
    tensors.reserve(inputs.size());
    for (std::size_t input = 0; input < inputs.size(); ++input) {
      if (!directions[input]) continue;
      near.at(names[input]) = tensors.emplace_back(
          moved(oracle::row_major_copy(*inputs[input]), *directions[input], distance));
    }
    const Tensor there = std::move(reference::run_program(item.written.text, near, options)[0]);
    const Tensor change = moved(there, middle.expected(), -1);
    return inner(weights, change) / distance;
  };
  const double ahead = slope_to(step);
  const double behind = slope_to(-step);
  const double wanted = (ahead + behind) / 2;
  const double tolerance = relative_tolerance * std::abs(wanted) +
                           noise * (1 + absolute_inner(weights, middle.expected()));
  // The two sides differ by the curvature, which leaves their mean alone, or by a kink or a jump.
  const double wider = (slope_to(3 * step) + slope_to(-3 * step)) / 2;
  const bool is_smooth = std::abs(ahead - behind) <= 100 * tolerance &&
                         std::abs(wider - wanted) <= tolerance / 2 && std::isfinite(tolerance);
  if (!is_smooth || middle.waived() > 0) return false;

  detail::ProgramSource source = item.source.gradient({output, wrt});
  source.options.compute_dtype = options.compute_dtype;
  if (!shape.empty()) inputs.push_back(cotangent);
  std::string explained;
  const std::vector<Tensor> gradients = run_plainly(source, inputs, plan, explained);
  std::erase(directions, nullptr);
  double found = 0;
  for (std::size_t index = 0; index < gradients.size(); ++index)
    found += inner(gradients[index], *directions[index]);
  if (std::abs(found - wanted) <= tolerance + std::abs(ahead - behind) / 2) return true;
  throw std::runtime_error(concat("the gradient of ", output, " for ", detail::quoted_names(wrt),
                                  " gives ", found, ", not ", wanted, "\n", explained));
}

}  // namespace einloom::differential
