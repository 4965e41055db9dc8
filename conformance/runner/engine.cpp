#include "runner/engine.hpp"

#include <stdexcept>

#include "einloom/einloom.hpp"
#include "einloom/reference.hpp"
#include "ir/problem.hpp"
#include "runner/blocks.hpp"
#include "runner/programs.hpp"

namespace einloom::conformance {
namespace {

// The reference reports progress every 2^20 terms, so a smaller first share means over 2^30.
// Such a case fails at once, rather than seem to hang.
bool require_feasible(double share_done) {
  if (share_done >= 0x1p-10) return true;
  throw std::length_error(
      R"(too many terms for the reference; give "expected", and "fast_only": true)");
}

std::optional<Tensor> through_reference(const Call& call) {
  if (!call.blocks.empty()) return blocks_on_reference(call);
  if (call.program != nullptr) return program_on_reference(call);
  RunOptions run_options = call.run_options;
  run_options.progress = require_feasible;
  if (!call.out) return reference::einsum(call.equation, call.operands, call.options, run_options);
  reference::einsum_into(call.equation, call.operands, *call.out, call.options, run_options);
  return std::nullopt;
}

std::optional<Tensor> through_einsum(const Call& call) {
  if (!call.blocks.empty()) return blocks_on_fast_engine(call, 0);
  if (call.program != nullptr) return program_on_fast_engine(call, 0);
  if (!call.out) return einsum(call.equation, call.operands, call.options, call.run_options);
  einsum_into(call.equation, call.operands, *call.out, call.options, call.run_options);
  return std::nullopt;
}

std::optional<Tensor> through_plan_on_one_thread(const Call& call) {
  if (!call.blocks.empty()) return blocks_on_fast_engine(call, 1);
  if (call.program != nullptr) return program_on_fast_engine(call, 1);
  Options options = call.options;
  if (call.out) options.output = call.out->layout();
  RunOptions run_options = call.run_options;
  run_options.threads = 1;
  const Plan plan(call.equation, detail::layouts_of(call.operands), options);
  if (!call.out) return plan.run(call.operands, run_options);
  plan.run(call.operands, *call.out, run_options);
  return std::nullopt;
}

}  // namespace

oracle::Expectation expectation_of(const Call& call) {
  if (call.program != nullptr) return expectation_of_program(call);
  RunOptions run_options = call.run_options;
  run_options.progress = require_feasible;
  return {call.equation, call.operands, oracle::Match::within_bound,
          call.options,  run_options,   call.out};
}

Engine reference_engine() { return {"reference", {{"einsum", through_reference}}, true}; }

Engine fast_engine() {
  return {std::string(isa()),
          {{"einsum", through_einsum}, {"a plan on one thread", through_plan_on_one_thread}}};
}

}  // namespace einloom::conformance
