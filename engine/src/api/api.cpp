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

void check_layouts(const detail::PlannedEinsum& plan, Operands operands) {
  if (operands.size() != plan.operands.size()) {
    detail::fail(ErrorKind::shape, "the plan is for ",
                 detail::counted(plan.operands.size(), "operand", "operands"), ", but ",
                 detail::counted(operands.size(), "was", "were"), " given");
  }
  for (std::size_t index = 0; index < operands.size(); ++index) {
    const Layout& given = operands[index].layout();
    const Layout& planned = plan.operands[index];
    if (given == planned) continue;
    detail::fail(given.dtype() == planned.dtype() ? ErrorKind::shape : ErrorKind::dtype, "operand ",
                 index, " is ", detail::to_text(given), ", but the plan is for ",
                 detail::to_text(planned));
  }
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

void Plan::run(Operands operands, const MutableView& out, const RunOptions& options) const {
  check_layouts(*plan_, operands);
  if (out.layout() != plan_->results[0]) {
    detail::fail(ErrorKind::output, "out is ", detail::to_text(out.layout()),
                 ", but the plan is for ", detail::to_text(plan_->results[0]));
  }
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
