#include "api/binding.hpp"

#include "api/einsum_plans.hpp"
#include "api/host.hpp"
#include "core/memory.hpp"
#include "plan/planner.hpp"
#include "run/invoke.hpp"
#include "run/range/magnitudes.hpp"
#include "run/threads/openmp_executor.hpp"
#include "run/threads/region.hpp"
#include "run/threads/search_host.hpp"
#include "run/threads/thread_limits.hpp"

namespace einloom::binding {

static_assert(max_rank == detail::max_rank && memory_alignment == detail::cache_line_bytes);

void* allocate(std::size_t bytes) { return detail::allocate(bytes).release(); }

void release(void* memory) noexcept { detail::Release{}(memory); }

void prepare_result(void* memory, std::size_t bytes) {
  if (bytes >= 2 * detail::huge_page_bytes) detail::prefer_huge_pages(memory, bytes);
}

bool may_overlap_itself(const Layout& layout) { return detail::may_overlap_itself(layout); }

bool is_finite(const View& tensor) {
  return !detail::is_inexact(tensor.dtype()) ||
         detail::magnitudes_of(detail::reals_of(tensor.layout()), tensor.data(),
                               *detail::host_machine().kernels)
             .all_finite;
}

std::vector<std::vector<std::string>> words_of(const Equation& equation) {
  detail::ParsedEquation parsed = detail::parse(equation);
  parsed.inputs.push_back(parsed.output);
  std::vector<std::vector<std::string>> terms;
  for (const detail::Term& term : parsed.inputs) {
    std::vector<std::string>& words = terms.emplace_back();
    for (const detail::Label label : term.labels) words.push_back(parsed.names[label]);
    if (term.ellipsis) words.insert(words.begin() + static_cast<int>(*term.ellipsis), "...");
  }
  return terms;
}

BoundLabels bind_labels(const Equation& equation, std::span<const Layout> operands) {
  detail::Problem problem = detail::bind_problem(equation, operands, {});
  return {std::move(problem.inputs), std::move(problem.output), std::move(problem.sizes)};
}

Plan new_plan(const Equation& equation, std::vector<Layout> operands, const Options& options,
              const RunOptions& search) {
  return Plan(detail::plan_einsum(equation, std::move(operands), options, detail::host_target(),
                                  detail::search_host(search)));
}

Plan cached_plan(const Equation& equation, Operands operands, const Options& options,
                 const Layout* out, const RunOptions& search) {
  return Plan(detail::cached_plan(equation, operands, options, out, search, true));
}

PlanFacts facts_of(const Plan& plan) {
  const detail::PlannedEinsum& planned = planned_of(plan);
  return {planned.operands, planned.compute_dtype, planned.cycles};
}

MainSlices main_slices(const Plan& plan) {
  const std::vector<detail::PlannedWave>& waves = planned_of(plan).waves;
  if (waves.empty()) return {};
  const auto& wave = *std::ranges::max_element(waves, {}, &detail::PlannedWave::cycles);
  MainSlices main{{}, wave.cycles};
  for (const auto& loop : wave.subtrees.front().loops)
    main.slices.emplace_back(loop.slice.labels[0], loop.slice.chunk);
  return main;
}

void run(const Plan& plan, Operands operands, void* result, bool is_out,
         const RunOptions& options) {
  detail::invoke(planned_of(plan), operands, result, is_out, options);
}

void run_plainly(const Plan& plan, const void* const* operands, void* result,
                 const RunOptions& options) {
  const detail::PlannedEinsum& planned = planned_of(plan);
  const detail::Scaling scaling = detail::resolve_scaling(options, planned.compute_dtype, false);
  detail::run_unchecked(planned, {operands, &result, scaling, options});
}

void with_openmp_team(int limit, const std::function<void(int)>& work) {
  std::optional<UseExecutor> scope;
  if (Executor* openmp = detail::OpenMpExecutor::find()) scope.emplace(*openmp);
  const int cap = detail::threads_variable();
  work(cap > 0 ? std::min(limit, cap) : limit);
}

bool finds_openmp(const char* library) { return detail::OpenMpExecutor::find(library) != nullptr; }

int default_threads() { return std::min(detail::thread_cap(0), detail::allowed_threads()); }

void set_default_threads(int count) { detail::set_process_thread_limit(count); }

}  // namespace einloom::binding
