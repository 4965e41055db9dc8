#include "schedule/operands.hpp"

#include "core/geometry.hpp"

namespace einloom::detail {
namespace {

/// The labels that a tensor varies along, sorted, with their strides.
std::pair<Labels, TensorLayout> varying_axes(const Labels& labels, const Layout& layout,
                                             DType compute_dtype) {
  PerAxis<std::pair<Label, std::int64_t>> axes;
  for (std::size_t axis = 0; axis < labels.size(); ++axis) {
    // The strides of an empty tensor are unchecked, and may be anything.
    if (layout.shape()[axis] > 1)
      axes.push_back({labels[axis], layout.size() > 0 ? layout.strides()[axis] : 1});
  }
  axes.sort_by([](const auto& axis) { return axis.first; });
  Labels varying;
  TensorLayout strided{{layout.dtype(), compute_dtype, layout.conjugated()}, {}, true};
  varying.reserve(axes.size());
  strided.strides.reserve(axes.size());
  for (int index = 0; index < axes.size(); ++index) {
    const auto [label, stride] = axes[index];
    if (index + 1 < axes.size() && axes[index + 1].first == label) {
      axes[index + 1].second += stride;
    } else if (stride != 0) {
      varying.push_back(label);
      strided.strides.push_back(stride);
    }
  }
  return {std::move(varying), std::move(strided)};
}

}  // namespace

StridedNetwork strided_network(const Problem& problem, const std::vector<Layout>& operands) {
  StridedNetwork strided{{{}, {}, problem.sizes}, {}, {}};
  strided.network.inputs.reserve(operands.size());
  strided.inputs.reserve(operands.size());
  for (std::size_t index = 0; index < operands.size(); ++index) {
    auto [labels, layout] =
        varying_axes(problem.inputs[index], operands[index], problem.compute_dtype);
    strided.network.inputs.push_back(std::move(labels));
    strided.inputs.push_back(std::move(layout));
  }
  std::tie(strided.network.output, strided.output) =
      varying_axes(problem.output, problem.result, problem.compute_dtype);
  return strided;
}

bool is_plain_matmul(const Problem& problem, const std::vector<Layout>& operands) {
  if (operands.size() != 2 || !std::ranges::all_of(operands, is_row_major)) return false;
  const Labels& a = problem.inputs[0];
  const Labels& b = problem.inputs[1];
  const Labels& c = problem.output;
  return a.size() >= 2 && b.size() >= 2 && c.size() >= 2 && a.back() == b.end()[-2] &&
         a.end()[-2] == c.end()[-2] && b.back() == c.back() &&
         std::ranges::find(c, a.back()) == c.end();
}

}  // namespace einloom::detail
