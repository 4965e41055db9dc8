#include "api/block_plans.hpp"

#include "api/cache.hpp"
#include "api/host.hpp"
#include "blocks/planner.hpp"
#include "core/casting.hpp"
#include "run/threads/search_host.hpp"

namespace einloom::detail {
namespace {

/// The key has only a hash of each structure, so a plan that is found is checked.
SharedBlockPlan found_or_made(CacheKey& key, std::span<const BlockTensor> inputs,
                              const std::function<PlannedBlocks()>& make) {
  key.add(inputs.size());
  for (const BlockTensor& input : inputs) {
    const BlockStructure& structure = *data_of(input).structure;
    key.add_all(structure.hash, structure.count, structure.is_dense, input.conjugated());
  }
  SharedBlockPlan plan = plan_cache().find<PlannedBlocks>(key);
  for (std::size_t index = 0; plan && index < inputs.size(); ++index) {
    if (!is_planned_for(*plan, index, inputs[index])) plan = nullptr;
  }
  if (plan) return plan;
  plan = std::make_shared<const PlannedBlocks>(make());
  plan_cache().insert(key, plan, plan->memory_bytes());
  return plan;
}

}  // namespace

SharedBlockPlan cached_block_plan(const Equation& equation, std::span<const BlockTensor> operands,
                                  const Options& options, const RunOptions& search) {
  CacheKey key(Cached::blocks);
  const Spelling& spelling = spelling_of(equation);
  const auto& [output, order, compute_dtype, memory_limit, path, how, minimize, search_seconds,
               semiring, strip_exponent, casting, path_is_hint] = options;
  key.add_all(false, spelling.notation, std::string_view(spelling.text), output, order,
              compute_dtype, memory_limit, path, how, minimize, search_seconds, semiring,
              strip_exponent, casting);
  return found_or_made(key, operands, [&] {
    return plan_blocks(bind_blocks(equation, operands, options), operands, options, host_target(),
                       search_host(search));
  });
}

SharedBlockPlan cached_block_plan(std::string_view text, const ProgramSource& source,
                                  std::span<const BlockTensor> inputs, const RunOptions& search) {
  CacheKey key(Cached::blocks);
  const auto& [outputs, compute_dtype, memory_limit, how, casting, semiring, strip_exponent,
               search_seconds, sizes] = source.options;
  key.add_all(true, text, outputs, compute_dtype, memory_limit, how, casting, semiring,
              strip_exponent, search_seconds, sizes.size());
  for (const auto& [label, size] : sizes) key.add_all(std::string_view(label), size);
  const Options options{
      .memory_limit = memory_limit, .search = how, .search_seconds = search_seconds};
  return found_or_made(key, inputs, [&] {
    PlannedBlocks plan = plan_blocks(bind_blocks(*source.parsed, inputs, source.options), inputs,
                                     options, host_target(), search_host(search));
    plan.input_names = source.inputs;
    plan.output_names = source.outputs;
    plan.keeps_integers = keeps_integers(source.options);
    return plan;
  });
}

std::string explain(const PlannedBlocks& plan) {
  return concat(plan.description, large_number_text(plan.multiply_adds()), " multiply-adds in ",
                name_of(plan.formulas.dtype), ", with a workspace of ",
                bytes_text(static_cast<double>(plan.workspace_bytes + plan.named_bytes)), "\n");
}

}  // namespace einloom::detail
