#include "check.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "core/dtypes.hpp"
#include "core/text.hpp"
#include "operands.hpp"
#include "oracle/elements.hpp"
#include "oracle/expectation.hpp"
#include "oracle/random.hpp"

namespace einloom::bench {
namespace {

using detail::Labels;
using detail::Problem;

/// The first and the last element, which are where tails go wrong.
constexpr double min_samples = 2;
constexpr double max_samples = 256;

struct Range {
  std::int64_t first;
  std::int64_t count;
};

/// A range for each label.
using Window = std::vector<Range>;

Window whole_window(const Problem& problem) {
  Window window;
  for (const std::int64_t size : problem.sizes) window.push_back({0, size});
  return window;
}

template <class AnyView>
AnyView part_of(const AnyView& tensor, const Labels& labels, const Window& window) {
  if (tensor.size() == 0) return tensor;
  Dims shape = tensor.shape();
  std::int64_t offset = 0;
  for (std::size_t axis = 0; axis < labels.size(); ++axis) {
    if (shape[axis] == 1) continue;
    shape[axis] = window[labels[axis]].count;
    offset += window[labels[axis]].first * tensor.strides()[axis];
  }
  using Byte = std::conditional_t<std::is_same_v<AnyView, View>, const std::byte, std::byte>;
  Byte* first = static_cast<Byte*>(tensor.data()) + offset * size_of(tensor.dtype());
  return {first, Layout(tensor.dtype(), shape, tensor.strides(), tensor.layout().conjugated())};
}

std::vector<View> parts_of(Operands operands, const Problem& problem, const Window& window) {
  std::vector<View> parts;
  parts.reserve(operands.size());
  for (std::size_t index = 0; index < operands.size(); ++index) {
    parts.push_back(part_of(operands[index], problem.inputs[index], window));
  }
  return parts;
}

void require_match(const Equation& equation, Operands operands, const View& result,
                   const Dims& origin = {}) {
  const oracle::Expectation expectation(equation, operands, oracle::Match::within_bound);
  if (const auto fault = expectation.fault_in(result, origin)) throw std::runtime_error(*fault);
}

/// The whole result, or as many samples as the budget allows.
std::string compare(const Equation& equation, Operands operands, const View& result,
                    double budget) {
  const Problem problem = detail::bind_problem(equation, detail::layouts_of(operands), {});
  const auto count = static_cast<double>(operands.size());
  if (oracle::all_terms(problem) * count <= budget || result.size() <= 2) {
    require_match(equation, operands, result);
    return "all elements";
  }
  const auto samples = static_cast<int>(
      std::clamp(budget / count / oracle::summed_terms(problem), min_samples, max_samples));
  oracle::Random random(1);
  Window window = whole_window(problem);
  for (int sample = 0; sample < samples; ++sample) {
    Dims origin;
    for (const detail::Label label : problem.output) {
      const std::int64_t last = problem.sizes[label] - 1;
      origin.push_back(sample < 2 ? sample * last : random.between(0, last));
      window[label] = {origin[origin.size() - 1], 1};
    }
    require_match(equation, parts_of(operands, problem, window),
                  part_of(result, problem.output, window), origin);
  }
  return detail::concat(samples, " samples");
}

/// Halves summed labels at random until at most `max_terms` terms are left.
Window narrow_window(const Problem& problem, double max_terms) {
  Window window = whole_window(problem);
  Problem narrowed = problem;
  oracle::Random random(1);
  while (oracle::summed_terms(narrowed) > std::max(max_terms, 1.0)) {
    const auto label = static_cast<detail::Label>(random.bits() % window.size());
    if (std::count(problem.output.begin(), problem.output.end(), label) > 0) continue;
    Range& range = window[label];
    const std::int64_t dropped = range.count / 2;
    range = {range.first + (random.chance(0.5) ? dropped : 0), range.count - dropped};
    narrowed.sizes[label] = range.count;
  }
  return window;
}

std::string compare_in_window(const Equation& equation, Operands operands, const Problem& problem,
                              const Window& window, const std::function<Tensor(Operands)>& rerun,
                              double budget) {
  std::vector<Layout> layouts;
  for (const View& part : parts_of(operands, problem, window)) {
    layouts.emplace_back(part.dtype(), part.shape());
  }
  const std::vector<Tensor> parts = random_operands(problem, layouts);
  std::vector<Tensor> padded;
  for (std::size_t index = 0; index < operands.size(); ++index) {
    Tensor& tensor = padded.emplace_back(operands[index].layout());
    std::memset(tensor.data(), 0, tensor.size() * size_of(tensor.dtype()));
    oracle::copy_elements(parts[index],
                          part_of<MutableView>(tensor, problem.inputs[index], window));
  }
  const Tensor result = rerun(views_of(padded));
  return compare(equation, views_of(parts), result, budget) + " of a window";
}

}  // namespace

std::string check_result(const Equation& equation, Operands operands, const View& result,
                         const std::function<Tensor(Operands)>& rerun, double budget) {
  const Problem problem = detail::bind_problem(equation, detail::layouts_of(operands), {});
  const double terms = result.size() == 0 ? 0 : oracle::summed_terms(problem);
  const double affordable = budget / min_samples / static_cast<double>(operands.size());
  // The bound grows as k^1.5 and a sum as k^0.5, so past this a wrong result would pass.
  const double telling = detail::is_inexact(problem.compute_dtype)
                             ? 0.01 / oracle::compute_epsilon(problem.compute_dtype)
                             : affordable;
  std::string checked = terms <= affordable ? compare(equation, operands, result, budget) : "";
  if (const double limit = std::min(affordable, telling); terms > limit) {
    checked += checked.empty() ? "" : ", and ";
    checked += compare_in_window(equation, operands, problem, narrow_window(problem, limit), rerun,
                                 budget);
  }
  return checked;
}

}  // namespace einloom::bench
