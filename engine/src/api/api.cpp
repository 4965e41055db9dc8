#include "api/einsum_plans.hpp"
#include "api/host.hpp"
#include "core/text.hpp"
#include "einloom/einloom.hpp"
#include "order/path.hpp"
#include "plan/planner.hpp"
#include "run/invoke.hpp"
#include "run/scratch.hpp"
#include "run/threads/search_host.hpp"

namespace einloom {
namespace {

[[noreturn]] void refuse_operand(std::size_t index, const Layout& given, const Layout& planned) {
  detail::fail(given.dtype() == planned.dtype() ? ErrorKind::shape : ErrorKind::dtype, "operand ",
               index, " is ", detail::to_text(given), ", but the plan is for ",
               detail::to_text(planned),
               "; make a plan for each layout, or call einsum, which keeps its own");
}

[[noreturn]] void refuse_operand_count(std::size_t given, std::size_t planned) {
  detail::fail(ErrorKind::shape, "the plan is for ",
               detail::counted(planned, "operand", "operands"), ", but ",
               detail::counted(given, "was", "were"), " given");
}

[[noreturn]] void refuse_out(const Layout& given, const Layout& planned) {
  detail::fail(ErrorKind::output, "out is ", detail::to_text(given), ", but the plan is for ",
               detail::to_text(planned));
}

[[gnu::always_inline]] inline void check_layouts(const detail::PlannedEinsum& plan,
                                                 Operands operands,
                                                 const MutableView* out = nullptr) {
  if (operands.size() != plan.operands.size())
    refuse_operand_count(operands.size(), plan.operands.size());
  for (std::size_t index = 0; index < operands.size(); ++index) {
    const Layout& given = operands[index].layout();
    if (given != plan.operands[index]) refuse_operand(index, given, plan.operands[index]);
  }
  if (out != nullptr && out->layout() != plan.results[0])
    refuse_out(out->layout(), plan.results[0]);
}

Tensor run_to_new_tensor(const detail::PlannedEinsum& plan, Operands operands,
                         const RunOptions& options) {
  Tensor result(plan.results[0]);
  detail::invoke(plan, operands, result.data(), false, options);
  return result;
}

}  // namespace

Plan::Plan(const Equation& equation, const std::vector<Layout>& operands, const Options& options)
    : plan_(detail::plan_einsum(equation, operands, options, detail::host_target(),
                                detail::search_host({}))) {}

Tensor Plan::run(Operands operands, const RunOptions& options) const {
  check_layouts(*plan_, operands);
  return run_to_new_tensor(*plan_, operands, options);
}

void Plan::run(Operands operands, const MutableView& out) const {
  check_layouts(*plan_, operands, &out);
  detail::invoke(*plan_, operands, out.data());
}

void Plan::run(Operands operands, const MutableView& out, const RunOptions& options) const {
  check_layouts(*plan_, operands, &out);
  detail::invoke(*plan_, operands, out.data(), true, options);
}

const Layout& Plan::output_layout() const { return plan_->results[0]; }

Path Plan::path() const { return detail::path_of(plan_->tree); }

std::size_t Plan::workspace_bytes() const { return plan_->workspace_bytes; }

double Plan::multiply_adds() const { return detail::multiply_adds(*plan_); }

std::map<std::string, std::int64_t> Plan::sliced() const { return detail::sliced_labels(*plan_); }

std::string Plan::explain() const { return detail::explain(*plan_); }

Tensor einsum(const Equation& equation, Operands operands, const Options& options,
              const RunOptions& run_options) {
  return run_to_new_tensor(*detail::cached_plan(equation, operands, options, nullptr, run_options),
                           operands, run_options);
}

void einsum_into(const Equation& equation, Operands operands, const MutableView& out) {
  detail::invoke(*detail::cached_plan(equation, operands, out.layout()), operands, out.data());
}

void einsum_into(const Equation& equation, Operands operands, const MutableView& out,
                 const Options& options, const RunOptions& run_options) {
  const auto plan = detail::cached_plan(equation, operands, options, &out.layout(), run_options);
  detail::invoke(*plan, operands, out.data(), true, run_options);
}

void release_memory() {
  detail::clear_plan_cache();
  detail::release_leases();
  detail::release_spares();
  detail::trim_heap();
}

std::string_view isa() { return detail::host_machine().kernels->name; }

std::string_view version() { return EINLOOM_VERSION; }

}  // namespace einloom
