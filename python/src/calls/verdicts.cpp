#include "calls/verdicts.hpp"

#include "evaluate.hpp"
#include "results.hpp"

namespace einloom::python {

Decided find_verdict(const Signature& signature) {
  Decided found{binding::plan_cache().find<Verdict>(signature.key())};
  if (!found.verdict || found.verdict->reason) return found;
  found.plan = found.verdict->plan.lock();
  if (!found.plan) found.verdict = nullptr;
  return found;
}

Decided keep_verdict(const Signature& signature, Verdict verdict, std::optional<Plan> plan) {
  // A weak reference keeps the plan's own object, though not what that holds.
  constexpr std::size_t bytes = sizeof verdict + 1024;
  if (plan) verdict.plan = binding::WeakPlan(*plan);
  Decided decided{std::make_shared<const Verdict>(std::move(verdict)), std::move(plan)};
  binding::plan_cache().insert(signature.key(), decided.verdict, bytes);
  return decided;
}

nb::object carry_out(const Decided& decided, const Signature& signature, int threads) {
  const Verdict& verdict = *decided.verdict;
  RunOptions options = verdict.options;
  if (threads > 0) options.threads = threads;
  const Plan& plan = decided.plan.value();
  const binding::PlanFacts facts = binding::facts_of(plan);
  const std::span<PyArrayObject* const> arrays = signature.arrays();
  if (!verdict.has_out && facts.cycles < cycles_worth_releasing_gil) {
    binding::SmallVector<const void*, 16> addresses;
    for (PyArrayObject* array : arrays) addresses.push_back(PyArray_DATA(array));
    nb::object result = new_result(plan.output_layout());
    binding::run_plainly(plan, addresses.begin(), PyArray_DATA(as_array(result)), options);
    return result;
  }
  // Held, since another thread may take them out of a list while the GIL is released.
  std::vector<nb::object> held;
  std::vector<View> operands;
  held.reserve(arrays.size());
  operands.reserve(arrays.size());
  for (PyArrayObject* array : arrays)
    held.push_back(nb::borrow(reinterpret_cast<PyObject*>(array)));
  for (const Layout& layout : facts.operands)
    operands.emplace_back(PyArray_DATA(arrays[operands.size()]), layout);
  nb::object result = verdict.has_out ? held[operands.size()] : new_result(plan.output_layout());
  run_plan(plan, operands, PyArray_DATA(as_array(result)), verdict.has_out, options);
  return result;
}

}  // namespace einloom::python
