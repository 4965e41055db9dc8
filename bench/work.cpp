#include "work.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <set>

#include "core/dtypes.hpp"

namespace einloom::bench {
namespace {

using LabelSet = std::set<detail::Label>;

class Tally {
 public:
  explicit Tally(const detail::Problem& problem)
      : sizes_(problem.sizes),
        uses_(sizes_.size()),
        complex_(detail::is_complex(problem.compute_dtype)) {
    for (const detail::Label label : problem.output) ++uses_[label];
  }

  double volume(const LabelSet& labels) const {
    double product = 1;
    for (const detail::Label label : labels) product *= static_cast<double>(sizes_[label]);
    return product;
  }

  void add_operand(const LabelSet& labels) {
    for (const detail::Label label : labels) ++uses_[label];
  }

  /// Sums the labels that nothing else uses.
  void reduce(LabelSet& labels) {
    const double terms = volume(labels);
    if (std::erase_if(labels, [&](detail::Label label) { return uses_[label] == 1; }) > 0) {
      flops_ += terms * (complex_ ? 2 : 1);
    }
  }

  void multiply_into(LabelSet& product, const LabelSet& factor) {
    Gemm& gemm = gemms_.emplace_back();
    for (const detail::Label label : product)
      gemm.m *= factor.contains(label) ? 1 : static_cast<double>(sizes_[label]);
    for (const detail::Label label : factor) {
      double& extent = product.insert(label).second ? gemm.n
                       : --uses_[label] == 1        ? gemm.k
                                                    : gemm.batch;
      extent *= static_cast<double>(sizes_[label]);
    }
    flops_ += volume(product) * (complex_ ? 6 : 1);
    reduce(product);
  }

  double flops() const { return flops_; }
  const std::vector<Gemm>& gemms() const { return gemms_; }

 private:
  std::vector<std::int64_t> sizes_;
  std::vector<int> uses_;  ///< By the live tensors and the output.
  bool complex_;
  double flops_ = 0;
  std::vector<Gemm> gemms_;
};

}  // namespace

Work work_of(const detail::Problem& problem, const std::vector<Layout>& operands, const Path& path,
             const std::vector<workload::Source>& sources) {
  Tally tally(problem);
  std::vector<LabelSet> live;
  // An array that is passed twice need be read only once.
  std::vector<double> read(operands.size());
  for (std::size_t index = 0; index < operands.size(); ++index) {
    LabelSet& labels = live.emplace_back();
    for (std::size_t axis = 0; axis < operands[index].rank(); ++axis) {
      if (operands[index].shape()[axis] != 1) labels.insert(problem.inputs[index][axis]);
    }
    tally.add_operand(labels);
    double& most = read[sources.empty() ? index : sources[index].array];
    most = std::max(most, tally.volume(labels));
  }
  const double elements =
      std::accumulate(read.begin(), read.end(), static_cast<double>(problem.result.size()));
  for (LabelSet& labels : live) tally.reduce(labels);

  for (std::vector<std::size_t> step : path) {
    LabelSet product = live.at(step.at(0));
    for (std::size_t next = 1; next < step.size(); ++next) {
      tally.multiply_into(product, live.at(step[next]));
    }
    std::sort(step.begin(), step.end(), std::greater());
    for (const std::size_t position : step) live.erase(live.begin() + position);
    live.push_back(std::move(product));
  }
  return {tally.flops(), elements * static_cast<double>(size_of(problem.compute_dtype)),
          tally.gemms()};
}

}  // namespace einloom::bench
