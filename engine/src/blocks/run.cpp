#include "blocks/run.hpp"

#include <cstring>
#include <limits>

#include "blocks/planner.hpp"
#include "blocks/step_runner.hpp"
#include "core/dtypes.hpp"
#include "run/range/magnitudes.hpp"
#include "run/scratch.hpp"
#include "run/threads/search_host.hpp"

namespace einloom::detail {
namespace blocks {
namespace {

// As docs/planning.md states.
constexpr double most_redone_products = 1 << 20;
constexpr double few_redone_products = 1 << 12;

class Execution {
 public:
  Execution(const PlannedBlocks& plan, const RunOptions& options)
      : plan_(plan), options_(options), progress_{options.progress, plan.cycles} {}

  std::vector<BlockTensor> run(std::span<const BlockTensor> inputs) {
    for (int index = 0; index < std::ssize(plan_.values); ++index) {
      const int input = plan_.formulas.values[index].input;
      values_.push_back(input >= 0 ? inputs[input] : new_blocks(plan_.values[index].structure));
      addresses_.push_back(data_of(values_.back()).addresses.data());
      if (input < 0) compute(index);
    }
    if (progress_.has_reported) options_.progress(1);
    std::vector<BlockTensor> outputs;
    outputs.reserve(plan_.formulas.outputs.size());
    for (const int output : plan_.formulas.outputs) outputs.push_back(values_[output]);
    return outputs;
  }

 private:
  void compute(int index) {
    const PlannedValue& value = plan_.values[index];
    KeptFlags kept;
    run_steps(value.steps, value.accumulates, value.pieces);
    const unsigned flags = raised_flags(range_flags);
    if (value.needs_range_guard && flags != 0) keep_range(index, (flags & overflow_flag) != 0);
    kept.add(raised_flags(range_flags));
  }

  void run_steps(const BlockSteps& steps, bool accumulates, const Tasks& pieces = Tasks()) {
    if (const MutableView flat = values_.back().flat(); accumulates && flat.size() > 0)
      std::memset(flat.data(), 0, flat.size() * size_of(flat.dtype()));
    StepRunner runner(plan_, steps, addresses_, progress_, options_.threads, accumulates);
    if (runner.run_side_by_side(pieces)) return;
    const Lease workspace(Lease::Use::workspace, steps.workspace_bytes, plan_.room.has_value());
    runner.run(workspace.data());
  }

  /// Redoes a value with no temporaries if that could change it. Where only elements far below its
  /// largest could change, it does so only if that is cheap.
  void keep_range(int index, bool overflowed) {
    const bool is_double = real_of(plan_.formulas.dtype) == DType::float64;
    const double epsilon =
        is_double ? std::numeric_limits<double>::epsilon() : std::numeric_limits<float>::epsilon();
    const double least =
        is_double ? std::numeric_limits<double>::min() : std::numeric_limits<float>::min();
    // An underflow loses at most `epsilon` times the least normal number, which other factors lift.
    const double gain = overflowed ? endless : largest_gain(index);
    if (gain * epsilon <= 1) return;
    const bool is_vital = gain * least > largest_in(values_.back());
    std::optional<BlockSteps> steps;
    try {
      steps = plan_whole_terms(plan_, index, is_vital ? most_redone_products : few_redone_products,
                               search_host(options_));
    } catch (const Error& error) {
      if (is_vital || error.kind() == ErrorKind::cancelled) throw;
      return;
    }
    clear_flags(range_flags);
    run_steps(*steps, true);
  }

  double largest_gain(int index) const {
    double largest = 1;
    for (const BlockTerm& term : plan_.formulas.values[index].terms) {
      const KeptFlags kept;
      double gain = std::max(1.0, std::abs(term.coefficient.number));
      for (const Mention& factor : term.factors)
        gain *= factor.value == all_ones ? 1 : std::max(1.0, largest_in(values_[factor.value]));
      largest = std::max(largest, gain);
    }
    return largest;
  }

  double largest_in(const BlockTensor& tensor) const {
    Magnitudes all;
    for (std::size_t number = 0; number < tensor.block_count(); ++number) {
      const View block = tensor.block(number);
      if (block.size() > 0)
        all.add(magnitudes_of(reals_of(block.layout()), block.data(), *plan_.machine.kernels));
    }
    return all.largest_finite;
  }

  const PlannedBlocks& plan_;
  const RunOptions& options_;
  Progress progress_;
  std::vector<BlockTensor> values_;
  std::vector<void* const*> addresses_;
};

}  // namespace
}  // namespace blocks

bool is_planned_for(const PlannedBlocks& plan, std::size_t index, const BlockTensor& input) {
  return plan.conjugated[index] == input.conjugated() &&
         plan.inputs[index]->is_like(*data_of(input).structure);
}

std::vector<BlockTensor> run_blocks(const PlannedBlocks& plan, std::span<const BlockTensor> inputs,
                                    const RunOptions& options) {
  check_block_run(options);
  for (std::size_t input = 0; plan.keeps_integers && input < inputs.size(); ++input)
    check_block_integers(plan.input_names[input], inputs[input], plan.formulas.dtype);
  return blocks::Execution(plan, options).run(inputs);
}

}  // namespace einloom::detail
