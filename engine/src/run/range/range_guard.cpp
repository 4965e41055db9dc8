#include "run/range/range_guard.hpp"

#include "core/dtypes.hpp"
#include "core/text.hpp"
#include "run/copies.hpp"
#include "run/invoke.hpp"
#include "run/range/extended.hpp"
#include "run/range/losses.hpp"
#include "run/range/old_values.hpp"
#include "run/threads/search_host.hpp"

namespace einloom::detail {
namespace {

Magnitudes result_magnitudes(const PlannedEinsum& plan, std::size_t result, const void* data) {
  return magnitudes_of(reals_of(plan.results[result]), data, *plan.machine.kernels);
}

bool shows_overflow(const PlannedEinsum& plan, const Call& call) {
  for (std::size_t result = 0; result < plan.results.size(); ++result) {
    if (!is_inexact(plan.results[result].dtype()) ||
        !result_magnitudes(plan, result, call.results[result]).all_finite)
      return true;
  }
  return false;
}

bool may_show_underflow(const PlannedEinsum& plan, const Call& call, const LossMap& losses) {
  const LossLimits limits(plan.compute_dtype);
  return std::ranges::any_of(losses, [&](const auto& entry) {
    const auto& [tensor, loss] = entry;
    const std::size_t result = tensor - plan.graph.first_result;
    return plan.graph.is_result(tensor) &&
           limits.may_show(loss, reals_of(plan.results[result]), call.results[result],
                           *plan.machine.kernels);
  });
}

/// For a call that overflowed after it had written over old values that were not kept. Nothing can
/// be redone, but the same call on zeros tells whether plain loops would have overflowed too.
void refuse_needless_overflow(const PlannedEinsum& plan, const Call& call) {
  std::array<bool, 2> overflows{};
  for (const bool is_extended : {false, true}) {
    std::vector<const void*> operands(call.operands, call.operands + plan.operands.size());
    std::vector<Tensor> zeros;
    std::vector<void*> results;
    for (const Layout& layout : plan.results) {
      void* const data = results.emplace_back(zeros.emplace_back(layout).data());
      for_each_run_of_bytes(layout, data, [](std::byte* run, std::size_t bytes) {
        std::fill_n(run, bytes, std::byte{});
      });
      std::ranges::replace(operands, static_cast<const void*>(call.results[results.size() - 1]),
                           data);
    }
    const Call trial{operands.data(), results.data(), call.scaling, call.options};
    is_extended ? execute_extended(plan, trial) : void(execute(plan, trial));
    overflows[is_extended ? 1 : 0] = shows_overflow(plan, trial);
  }
  if (overflows[0] && !overflows[1]) {
    fail(
        ErrorKind::range,
        "a sum overflowed on its way to a result that is in range, and out now holds infinities in "
        "place of its old values; write to another array, or compute in a wider dtype");
  }
}

[[gnu::noinline]] void mend(const PlannedEinsum& plan, const Call& call, const Losses& losses,
                            const OldValues* old) {
  const bool overflowed =
      (losses.flags & overflow_flag) != 0 && (plan.has_maps || shows_overflow(plan, call));
  if (old != nullptr && !old->are_kept()) {
    if (overflowed) refuse_needless_overflow(plan, call);
  } else if (overflowed || (losses.flags & redo_flag) != 0 ||
             may_show_underflow(plan, call, losses.settled)) {
    if (old != nullptr) old->restore();
    execute_extended(plan, call);
  }
}

void run_and_mend(const PlannedEinsum& plan, const Call& call, const OldValues* old) {
  KeptFlags kept;
  Losses losses(plan);
  execute(plan, call, {.losses = &losses});
  if (plan.may_make_nan && shows_overflow(plan, call)) losses.flags |= redo_flag;
  if (losses.flags == 0) return;
  kept.add(losses.flags & range_flags);
  mend(plan, call, losses, old);
}

}  // namespace

void execute_in_range(const PlannedEinsum& plan, const Call& call) {
  if (!plan.plan_extended) {
    execute(plan, call);
  } else if (!overwrites_old_values(plan, call.scaling)) {
    run_and_mend(plan, call, nullptr);
  } else {
    const OldValues old(plan, call);
    run_and_mend(plan, call, &old);
  }
}

void execute_extended(const PlannedEinsum& plan, const Call& call, std::span<ResultPower> powers) {
  // The caller's workspace is too small for it.
  RunOptions options = call.options;
  options.workspace = {};
  const std::shared_ptr<const PlannedEinsum> extended =
      plan.plan_extended(plan, search_host(options));
  check_machine_memory(*extended, true, options);
  std::vector<const void*> operands(call.operands, call.operands + extended->operands.size());
  std::vector<Memory> copies;
  for (std::size_t index = 0; index < operands.size(); ++index) {
    if (plan.is_in_place(index) && !extended->is_in_place(index))
      operands[index] = set_aside(operands[index], plan.operands[index], copies);
  }
  const Call redo{operands.data(), call.results, call.scaling, options, call.all_or_nothing};
  execute_finding_powers(*extended, redo, powers);
}

void execute_finding_powers(const PlannedEinsum& extended, const Call& call,
                            std::span<ResultPower> powers) {
  execute(extended, call, {.powers = powers});
  // The power to take out shows only once all has been computed.
  bool is_far_off = false;
  for (ResultPower& power : powers) {
    if (power.largest == Extended::exponent_of_zero ||
        std::abs(power.largest - power.taken_out) <= ResultPower::tolerance)
      continue;
    power.taken_out = power.largest;
    is_far_off = true;
  }
  if (is_far_off) execute(extended, call, {.powers = powers});
}

}  // namespace einloom::detail
