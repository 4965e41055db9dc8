#include "run/invoke.hpp"

#include "core/casting.hpp"
#include "core/memory.hpp"
#include "core/semirings.hpp"
#include "core/text.hpp"
#include "run/copies.hpp"
#include "run/range/old_values.hpp"
#include "run/range/range_guard.hpp"
#include "run/range/stripped.hpp"
#include "run/semirings/hidden_terms.hpp"
#include "run/short_run.hpp"
#include "run/threads/thread_limits.hpp"

namespace einloom::detail {
namespace {

/// Tells whether some memory meets any result, in time that hardly grows with their number.
class Written {
 public:
  Written(const PlannedEinsum& plan, Results results) : plan_(plan), results_(results) {
    for (std::size_t index = 0; results.size() > 1 && index < results.size(); ++index)
      spans_.push_back(span_of(results[index], plan.result_extents[index]));
    std::erase_if(spans_, [](const AddressSpan& span) { return span.first == span.second; });
    std::ranges::sort(spans_);
    for (std::size_t index = 1; index < spans_.size(); ++index)
      spans_[index].second = std::max(spans_[index].second, spans_[index - 1].second);
  }

  bool meets(const void* data, Extent extent) const {
    if (results_.size() == 1)
      return extents_meet(data, extent, results_[0], plan_.result_extents[0]);
    const auto [begin, end] = span_of(data, extent);
    const auto after = std::ranges::lower_bound(spans_, end, {}, &AddressSpan::first);
    return begin < end && after != spans_.begin() && after[-1].second > begin;
  }

 private:
  const PlannedEinsum& plan_;
  Results results_;
  std::vector<AddressSpan> spans_;  ///< Sorted. Each ends where any up to it does.
};

void check_workspace(const PlannedEinsum& plan, Addressed operands, Results results,
                     std::span<std::byte> workspace) {
  if (workspace.size() < plan.workspace_bytes) {
    fail(ErrorKind::argument, "the workspace has ",
         bytes_text(static_cast<double>(workspace.size())), ", but the plan needs ",
         bytes_text(static_cast<double>(plan.workspace_bytes)));
  }
  const Extent used{0, static_cast<std::int64_t>(plan.workspace_bytes)};
  if (Written(plan, results).meets(workspace.data(), used)) {
    fail(ErrorKind::argument, "the workspace overlaps out");
  }
  for (std::size_t index = 0; index < operands.size(); ++index) {
    if (extents_meet(workspace.data(), used, operands[index], plan.operand_extents[index])) {
      fail(ErrorKind::argument, "the workspace overlaps operand ", index);
    }
  }
}

}  // namespace

void run_unchecked(const PlannedEinsum& plan, const Call& call) {
  if (!plan.short_steps.empty() && call.scaling.alpha.number == 1.0 &&
      call.scaling.beta.number == 0.0 && call.all_or_nothing == nullptr &&
      call.options.workspace.empty()) {
    check_threads(call.options.threads);
    if (run_short(plan, call.operands, call.results)) return;
  }
  if (plan.stripping) return execute_stripped(plan, call);
  execute_in_range(plan, call);
  if (plan.hidden_terms) expose_hidden_terms(plan, call.operands, call.results[0], call.options);
}

void check_machine_memory(const PlannedEinsum& plan, bool has_out, const RunOptions& options) {
  double bytes = options.workspace.empty() ? static_cast<double>(plan.workspace_bytes) : 0;
  bytes = std::max(bytes, plan.unplanned_bytes);
  for (const Extent extent : plan.result_extents)
    bytes += has_out ? 0 : static_cast<double>(extent.end);
  if (bytes <= static_cast<double>(machine_memory_bytes())) return;
  fail(ErrorKind::memory, "the plan needs ", bytes_text(bytes), ", but this machine has ",
       bytes_text(static_cast<double>(machine_memory_bytes())), "; a memory limit would slice it");
}

void invoke(const PlannedEinsum& plan, Addressed operands, Results results, bool is_callers,
            const RunOptions& options) {
  check_run(plan.semiring, plan.stripping.has_value(), options);
  const Scaling scaling = resolve_scaling(options, plan.compute_dtype, is_callers);
  check_scales(options, plan.compute_dtype, plan.results[0].dtype(), plan.casting);
  check_machine_memory(plan, is_callers, options);
  if (!options.workspace.empty()) check_workspace(plan, operands, results, options.workspace);

  SmallVector<const void*, 16> list(static_cast<int>(operands.size()));
  const void** const addresses = list.begin();
  std::vector<Memory> copies;
  const Written written(plan, is_callers ? results : Results());
  for (std::size_t index = 0; index < operands.size(); ++index) {
    const Extent extent = plan.operand_extents[index];
    addresses[index] = operands[index];
    // One that is updated in place meets no other result, since those lie apart.
    if (!plan.is_in_place(index) && written.meets(addresses[index], extent))
      addresses[index] = set_aside(addresses[index], plan.operands[index], copies);
  }
  if (!options.progress || (copies.empty() && !overwrites_old_values(plan, scaling)))
    return run_unchecked(plan, {addresses, results.data(), scaling, options});
  AllOrNothing whole(options);
  run_unchecked(plan, {addresses, results.data(), scaling, whole.options(), &whole});
  whole.finish();
}

void invoke(const PlannedEinsum& plan, Operands operands, void* result, bool is_callers,
            const RunOptions& options) {
  SmallVector<const void*, 16> addresses;
  for (const View& operand : operands) addresses.push_back(operand.data());
  invoke(plan, Addressed(addresses.begin(), addresses.end()), Results(&result, 1), is_callers,
         options);
}

void invoke(const PlannedEinsum& plan, Operands operands, void* out) {
  std::array<const void*, 8> addresses;
  bool is_short = !plan.short_steps.empty() && operands.size() <= addresses.size();
  for (std::size_t index = 0; is_short && index < operands.size(); ++index) {
    addresses[index] = operands[index].data();
    is_short =
        !extents_meet(addresses[index], plan.operand_extents[index], out, plan.result_extents[0]);
  }
  check_threads(0);
  if (!is_short || !run_short(plan, addresses.data(), &out)) invoke(plan, operands, out, true, {});
}

}  // namespace einloom::detail
