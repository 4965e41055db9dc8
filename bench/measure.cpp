#include "measure.hpp"

#include <optional>
#include <stdexcept>

#include "check.hpp"
#include "einloom/einloom.hpp"
#include "einloom/reference.hpp"
#include "operands.hpp"
#include "oracle/elements.hpp"
#include "oracle/expectation.hpp"
#include "timer.hpp"
#include "work.hpp"

namespace einloom::bench {
namespace {

/// By design: past so many loads, the reference is timed once.
constexpr double long_reference = 1e7;

struct Timed {
  double seconds;
  Tensor result;  ///< Of the last call that was timed.
};

Timed time_plan(const Plan& plan, Operands operands, int threads, const Method& method) {
  const RunOptions options{.threads = threads};
  std::optional<Tensor> result(plan.output_layout());
  const double seconds = least_seconds(method.rounds, [&] {
    if (method.reuse_output) return plan.run(operands, *result, options);
    result.reset();
    result = plan.run(operands, options);
  });
  return {seconds, std::move(*result)};
}

void measure_into(Measurement& measurement, const workload::Case& item, const Method& method) {
  CaseResult& result = measurement.result;
  const std::vector<Layout> layouts = item.layouts();
  std::optional<Plan> plan;
  result.plan_seconds = seconds_of([&] { plan.emplace(item.equation, layouts, item.options()); });
  measurement.explanation = plan->explain();
  const detail::Problem problem = detail::bind_problem(item.equation, layouts, {});
  result.work = work_of(problem, layouts, plan->path(), item.sources);

  require_memory(layouts, plan->output_layout(), plan->workspace_bytes());
  const std::vector<Tensor> tensors = random_operands(problem, layouts);
  std::vector<View> operands;
  operands.reserve(layouts.size());
  for (std::size_t index = 0; index < layouts.size(); ++index) {
    operands.emplace_back(tensors[item.first_sharer(index)].data(), layouts[index]);
  }
  const Timed all = time_plan(*plan, operands, method.threads, method);
  result.all_threads_seconds = all.seconds;
  if (method.time_one_thread && method.threads == 1) {
    result.one_thread_seconds = all.seconds;
  } else if (method.time_one_thread) {
    const Timed one = time_plan(*plan, operands, 1, method);
    result.one_thread_seconds = one.seconds;
    if (!oracle::same_bits(one.result, all.result)) {
      throw std::runtime_error("the bits depend on the number of threads");
    }
  }

  const double loads = oracle::all_terms(problem) * static_cast<double>(operands.size());
  if (method.time_reference && loads <= method.reference_budget) {
    const auto run = [&] { reference::einsum(item.equation, operands); };
    result.reference_seconds =
        loads > long_reference ? seconds_of(run) : least_seconds(method.rounds, run);
  }
  const auto rerun = [&](Operands others) {
    return plan->run(others, {.threads = method.threads});
  };
  result.checked =
      check_result(item.equation, operands, all.result, rerun, method.reference_budget);
  if (method.blas)
    result.blas_seconds = method.blas->seconds_of(result.work.gemms, item.dtype, method.rounds);
}

}  // namespace

Measurement measure(const workload::Case& item, const Method& method) {
  Measurement measurement{{item.name, spelling_of(item.equation).text, item.dtype}, {}};
  try {
    measure_into(measurement, item, method);
  } catch (const std::exception& error) {
    measurement.result.fault = error.what();
  }
  return measurement;
}

}  // namespace einloom::bench
