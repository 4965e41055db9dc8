// Plans a step as one dense einsum for each product of blocks. Equal layouts share a plan.

#include "blocks/piece.hpp"
#include "blocks/prices.hpp"
#include "plan/planner.hpp"

namespace einloom::detail::blocks {
namespace {

std::int64_t lay_out(PieceTensor& tensor, const Sections& sizes) {
  const Pattern& pattern = tensor.pattern;
  tensor.addresses.resize(pattern.size());
  tensor.strides.resize(pattern.size() * pattern.labels.size());
  std::int64_t bytes = 0;
  for (int block = 0; block < pattern.size(); ++block) {
    if (!tensor.is_needed[block]) continue;
    std::int64_t stride = 1;
    for (std::size_t axis = pattern.labels.size(); axis-- > 0;) {
      const std::int64_t size = sizes[pattern.labels[axis]][pattern.keys[block][axis]];
      tensor.strides_of(block)[axis] = size > 1 ? stride : 0;
      stride *= size;
    }
    tensor.addresses[block] = {bytes, 0};
    bytes += stride * static_cast<std::int64_t>(size_of(tensor.dtype));
  }
  return bytes;
}

Layout layout_of(const PieceTensor& tensor, int block, const Sections& sizes) {
  const Labels& labels = tensor.pattern.labels;
  Dims shape;
  for (std::size_t axis = 0; axis < labels.size(); ++axis)
    shape.push_back(sizes[labels[axis]][tensor.pattern.keys[block][axis]]);
  return {tensor.dtype, shape, std::span(tensor.strides_of(block), labels.size()),
          tensor.conjugated};
}

Equation equation_of(std::span<const PieceTensor* const> inputs, const Labels& output) {
  std::vector<Equation::Labels> terms;
  for (const PieceTensor* input : inputs)
    terms.emplace_back(input->pattern.labels.begin(), input->pattern.labels.end());
  return Equation::from_labels(terms, {output.begin(), output.end()});
}

}  // namespace

BlockStep plan_dense_step(std::span<const PieceTensor* const> inputs, PieceTensor& output,
                          const Sections& sizes, DType compute_dtype, const TermSetting& setting,
                          std::int64_t& bytes) {
  if (output.source == in_workspace) bytes = lay_out(output, sizes);
  DenseStep step;
  std::vector<const Pattern*> patterns;
  std::size_t axes = output.pattern.labels.size();
  for (const PieceTensor* input : inputs) {
    step.sources.push_back(input->source);
    axes += patterns.emplace_back(&input->pattern)->labels.size();
  }
  const Equation equation = equation_of(inputs, output.pattern.labels);

  BlockStep planned;
  KeyTable<std::int64_t> layouts(2 * axes);
  std::vector<std::int64_t> words;
  const auto add_words = [&](const PieceTensor& tensor, int block) {
    for (std::size_t axis = 0; axis < tensor.pattern.labels.size(); ++axis) {
      words.push_back(sizes[tensor.pattern.labels[axis]][tensor.pattern.keys[block][axis]]);
      words.push_back(tensor.strides_of(block)[axis]);
    }
  };
  std::vector<double> products_of_plan;
  std::vector<int> item_of_block(output.pattern.size(), -1);
  std::vector<int> item_of_call;
  std::vector<double> item_cycles;
  for_each_product(
      patterns, output.pattern.labels, [&](std::span<const int> blocks, const int* key) {
        const int made = output.pattern.keys.find(key);
        if (!output.is_needed[made]) return;
        words.clear();
        add_words(output, made);
        for (std::size_t input = 0; input < inputs.size(); ++input) {
          add_words(*inputs[input], blocks[input]);
          step.operands.push_back(inputs[input]->addresses[blocks[input]]);
        }
        const int plan = step.plan_of_call.emplace_back(layouts.add(words.data()));
        if (plan == std::ssize(step.plans)) {
          setting.poll();
          std::vector<Layout> operands;
          operands.reserve(inputs.size());
          for (std::size_t input = 0; input < inputs.size(); ++input)
            operands.push_back(layout_of(*inputs[input], blocks[input], sizes));
          const Options options{.output = layout_of(output, made, sizes),
                                .compute_dtype = compute_dtype,
                                .memory_limit = setting.dense_limit,
                                .casting = Casting::unsafe};
          const PlannedEinsum& own =
              *step.plans.emplace_back(plan_einsum(equation, operands, options, setting.target));
          products_of_plan.push_back(inputs.size() > 1 ? multiply_adds(own) : 0);
        }
        if (item_of_block[made] < 0) {
          item_of_block[made] = static_cast<int>(step.outputs.size());
          step.outputs.push_back(output.addresses[made]);
          item_cycles.push_back(0);
        }
        item_cycles[item_of_call.emplace_back(item_of_block[made])] +=
            dense_call_cycles + step.plans[plan]->cycles;
        planned.products += products_of_plan[plan];
      });
  step.calls = grouped(item_of_call, static_cast<int>(step.outputs.size()));
  step.tasks = Tasks(item_cycles);
  planned.cycles = step.tasks.cycles;
  planned.scratch_bytes = static_cast<std::int64_t>(setting.dense_limit.value_or(0));
  planned.work = std::move(step);
  return planned;
}

}  // namespace einloom::detail::blocks
