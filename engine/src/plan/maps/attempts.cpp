#include "plan/maps/attempts.hpp"

#include "plan/fitting.hpp"
#include "rewrite/maps/passes.hpp"
#include "rewrite/simplify.hpp"

namespace einloom::detail {
namespace {

constexpr double copied_share = 0.125;  // By design: of the room, from which a value is recomputed.

double workspace_of(const PlannedEinsum& plan) {
  return std::max(static_cast<double>(plan.workspace_bytes), plan.unplanned_bytes);
}

/// The elements that all terms loop over.
double work_of(const Formulas& formulas) {
  double elements = 0;
  for (const int value : needed_values(formulas, formulas.outputs)) {
    for (const Product& term : formulas.values[value].terms)
      elements += elements_with(first_labels(term.sizes.size()), term.sizes);
  }
  return elements;
}

double score_of(const PlannedEinsum& plan) {
  return plan.unplanned_bytes > 0
             ? endless
             : plan.cycles * price_of_workspace(workspace_of(plan), plan.machine);
}

}  // namespace

PlannedProgram thriftiest(const Formulas& formulas, std::optional<std::size_t> limit,
                          const Attempt& attempt) {
  std::optional<PlannedProgram> best;
  std::exception_ptr refusal;
  const auto serves = [&](Formulas variant, bool shares) {
    try {
      PlannedProgram planned = attempt(std::move(variant), shares);
      if (!best || score_of(planned.main) < score_of(best->main)) best = std::move(planned);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::memory) throw;
      refusal = std::current_exception();
    }
    return best && (limit || workspace_of(best->main) <= fused_workspace_bytes);
  };
  const auto serves_recomputed = [&](SharedBy shared_by) {
    const double room = limit ? static_cast<double>(*limit) : fused_workspace_bytes;
    const double elements =
        copied_share * room / static_cast<double>(size_of(arithmetic_for(formulas.dtype)));
    std::optional<Formulas> variant = with_recomputation(formulas, elements, shared_by);
    // With no limit, a plan that could not be the better one is not made.
    if (variant && !limit && best &&
        work_of(*variant) >
            work_of(formulas) * price_of_workspace(workspace_of(best->main), best->main.machine))
      return false;
    return variant && serves(*std::move(variant), false);
  };
  if (!serves(formulas, true) && !serves(formulas, false) && formulas.has_maps &&
      !serves_recomputed(SharedBy::phase))
    serves_recomputed(SharedBy::reader);
  if (!best) std::rethrow_exception(refusal);
  return *std::move(best);
}

}  // namespace einloom::detail
