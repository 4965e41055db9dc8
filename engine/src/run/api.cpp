#include "core/text.hpp"
#include "einloom/einloom.hpp"
#include "kernels/dispatch.hpp"
#include "order/path.hpp"
#include "run/cache.hpp"
#include "run/invoke.hpp"
#include "run/search_host.hpp"
#include "run/testing.hpp"

namespace einloom {
namespace {

void check_layouts(const detail::Program& program, Operands operands) {
  if (operands.size() != program.operands.size()) {
    detail::fail(ErrorKind::shape, "the plan is for ",
                 detail::counted(program.operands.size(), "operand", "operands"), ", but ",
                 detail::counted(operands.size(), "was", "were"), " given");
  }
  for (std::size_t index = 0; index < operands.size(); ++index) {
    const Layout& given = operands[index].layout();
    const Layout& planned = program.operands[index];
    if (given == planned) continue;
    detail::fail(given.dtype() == planned.dtype() ? ErrorKind::shape : ErrorKind::dtype, "operand ",
                 index, " is ", detail::to_text(given), ", but the plan is for ",
                 detail::to_text(planned));
  }
}

Tensor run_to_new_tensor(const detail::Program& program, Operands operands,
                         const RunOptions& options) {
  Tensor result(program.result);
  detail::invoke(program, operands, result.data(), false, options);
  return result;
}

}  // namespace

Plan::Plan(const Equation& equation, const std::vector<Layout>& operands, const Options& options)
    : program_(detail::plan_program(equation, operands, options, {}, detail::search_host({}))) {}

Tensor Plan::run(Operands operands, const RunOptions& options) const {
  check_layouts(*program_, operands);
  return run_to_new_tensor(*program_, operands, options);
}

void Plan::run(Operands operands, const MutableView& out, const RunOptions& options) const {
  check_layouts(*program_, operands);
  if (out.layout() != program_->result) {
    detail::fail(ErrorKind::output, "out is ", detail::to_text(out.layout()),
                 ", but the plan is for ", detail::to_text(program_->result));
  }
  detail::invoke(*program_, operands, out.data(), true, options);
}

const Layout& Plan::output_layout() const { return program_->result; }

Path Plan::path() const { return detail::path_of(program_->tree); }

std::size_t Plan::workspace_bytes() const { return program_->workspace_bytes; }

std::string Plan::explain() const { return detail::explain(*program_); }

Tensor einsum(const Equation& equation, Operands operands, const Options& options,
              const RunOptions& run_options) {
  return run_to_new_tensor(
      *detail::cached_program(equation, operands, options, nullptr, run_options), operands,
      run_options);
}

void einsum_into(const Equation& equation, Operands operands, const MutableView& out,
                 const Options& options, const RunOptions& run_options) {
  const auto program =
      detail::cached_program(equation, operands, options, &out.layout(), run_options);
  detail::invoke(*program, operands, out.data(), true, run_options);
}

std::string_view isa() { return detail::active_kernel_set().name; }

std::string_view version() { return EINLOOM_VERSION; }

Plan detail::make_plan(const Equation& equation, const std::vector<Layout>& operands,
                       const Options& options, const Overrides& overrides) {
  return Plan(plan_program(equation, operands, options, overrides));
}

}  // namespace einloom
