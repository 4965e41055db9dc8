#include "block_sparse/trial.hpp"

#include <cstring>

#include "api/host.hpp"
#include "block_sparse/random_call.hpp"
#include "blocks/planner.hpp"
#include "blocks/run.hpp"
#include "einloom/reference_blocks.hpp"
#include "oracle/program.hpp"
#include "tiny_machine.hpp"
#include "wide_arena.hpp"

namespace einloom::differential {
namespace {

using detail::concat;
using Fault = std::optional<std::string>;

struct BlockAnswer {
  detail::BlockFormulas formulas;
  BlockTensor blocks;
  oracle::Expectation dense;
};

BlockAnswer answer_to(const RandomBlockCall& call) {
  std::vector<Tensor> dense;
  dense.reserve(call.operands.size());
  for (const BlockTensor& operand : call.operands) dense.push_back(operand.to_dense());
  const std::vector<View> views(dense.begin(), dense.end());
  if (!call.is_program) {
    return {detail::bind_blocks(call.text, call.operands, {}),
            reference::einsum(call.text, call.operands),
            {call.text, views, oracle::Match::within_bound}};
  }
  std::map<std::string, BlockTensor> named;
  std::map<std::string, View> named_views;
  for (std::size_t input = 0; input < views.size(); ++input) {
    named.emplace(concat("x", input), call.operands[input]);
    named_views.emplace(concat("x", input), views[input]);
  }
  return {detail::bind_blocks(detail::parse_program(call.text), call.operands, {}),
          reference::run_block_program(call.text, named)[0],
          std::move(oracle::expect_outputs(call.text, named_views, oracle::Match::within_bound, {},
                                           {})[0])};
}

void count_paths(const detail::PlannedBlocks& plan, std::map<std::string, std::int64_t>& paths) {
  for (const auto& value : plan.values) {
    paths["pieces"] += value.steps.piece_ends.size() > 3 ? 1 : 0;
    paths["pieces side by side"] += value.pieces.longest_first.size() > 1 ? 1 : 0;
    paths["split sums"] += value.steps.splits_sum ? 1 : 0;
    for (const auto& step : value.steps.all) {
      const auto* grids = std::get_if<detail::blocks::GridStep>(&step.work);
      paths["dense steps"] += grids == nullptr ? 1 : 0;
      paths["shared rows"] += grids != nullptr && grids->shared_side == 0 ? 1 : 0;
      paths["shared lanes"] += grids != nullptr && grids->shared_side == 1 ? 1 : 0;
      paths["GEMMs into temporaries"] += grids != nullptr && step.target < 0 ? 1 : 0;
    }
  }
}

Fault fault_in_run(const detail::PlannedBlocks& plan, const RandomBlockCall& call,
                   const BlockAnswer& answer) {
  BlockTensor alone = detail::run_blocks(plan, call.operands, {.threads = 1})[0];
  const auto& made = *data_of(alone).structure;
  const auto& wanted = *data_of(answer.blocks).structure;
  if (!made.is_like(wanted))
    return concat("the result has ", made.count, " blocks unlike the reference's ", wanted.count);
  if (const Tensor dense = alone.to_dense(); Fault fault = answer.dense.fault_in(dense))
    return fault;
  BlockTensor shared = alone;
  run_in_wide_arena([&] {
    shared = detail::run_blocks(plan, call.operands, {.threads = wide_arena_threads})[0];
  });
  const MutableView bits = alone.flat();
  if (bits.size() > 0 &&
      std::memcmp(bits.data(), shared.flat().data(), bits.size() * size_of(bits.dtype())) != 0)
    return "the bits depend on the threads";
  if (plan.room && plan.workspace_bytes > *plan.room)
    return "the workspace is past the memory limit";
  return std::nullopt;
}

Fault fault_in_call(const RandomBlockCall& call, oracle::Random& random,
                    std::span<const detail::KernelSet* const> kernel_sets,
                    std::map<std::string, std::int64_t>& paths) {
  const BlockAnswer answer = answer_to(call);
  if (const Tensor dense = answer.blocks.to_dense(); Fault fault = answer.dense.fault_in(dense))
    return "on the reference: " + *fault;
  for (const detail::KernelSet* kernels : kernel_sets) {
    detail::Machine machine = detail::host_machine();
    machine.kernels = kernels;
    if (random.chance(0.5)) machine = tiny_machine(machine);
    Options options;
    for (const bool is_limited : {false, true}) {
      std::optional<detail::PlannedBlocks> plan;
      try {
        plan = detail::plan_blocks(answer.formulas, call.operands, options, {machine});
      } catch (const Error& error) {
        if (is_limited && error.kind() == ErrorKind::memory) continue;
        throw;
      }
      count_paths(*plan, paths);
      if (Fault fault = fault_in_run(*plan, call, answer))
        return concat("on ", kernels->name, ": ", *fault, "\n", plan->description);
      options.memory_limit =
          plan->named_bytes + 2048 + plan->workspace_bytes / random.between(2, 6);
    }
  }
  return std::nullopt;
}

}  // namespace

Fault fault_in_blocks(std::uint64_t seed, std::span<const detail::KernelSet* const> kernel_sets,
                      std::map<std::string, std::int64_t>& paths) {
  oracle::Random random(seed);
  const RandomBlockCall call = random_block_call(random);
  Fault fault;
  try {
    fault = fault_in_call(call, random, kernel_sets, paths);
  } catch (const Error& error) {
    fault = error.what();
  }
  if (!fault) return std::nullopt;
  return concat("FAILED seed ", seed, " (replay with --blocks --seed ", seed, ")\n", call.text,
                " in ", name_of(call.operands[0].dtype()), "\n", *fault);
}

}  // namespace einloom::differential
