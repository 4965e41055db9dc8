#include "run/range/old_values.hpp"

#include <cstring>

#include "run/copies.hpp"
#include "run/range/losses.hpp"

namespace einloom::detail {
namespace {

// By design: a copy is the cheaper if it is this small, or this small a share of the operands.
constexpr std::int64_t small_bytes = 4096;
constexpr std::int64_t operands_divisor = 4;

/// Alone, a factor within this of 1 moves the ends of the range too little to be worth a copy.
constexpr double moderate_factor = 0x1p16;

double factor_of(const PlannedEinsum& plan, const PlacedStep& placed, const Scaling& scaling) {
  const bool is_result = placed.places[side_c].kind == Place::Kind::result;
  return std::abs(placed.coefficient.number) *
         (is_result ? std::abs(scaling.alpha.number) * plan.repeats : 1);
}

bool has_extreme_factor(const PlannedEinsum& plan, const Scaling& scaling) {
  const double alpha =
      std::abs(scaling.alpha.number.real()) + std::abs(scaling.alpha.number.imag());
  return alpha != 0 && (alpha * plan.repeats * plan.largest_coefficient > moderate_factor ||
                        alpha * plan.least_coefficient < 1 / moderate_factor);
}

/// Follows upper bounds, as logarithms, from the operands' largest magnitudes through all steps.
bool stays_in_range(const PlannedEinsum& plan, const Call& call) {
  struct Bound {
    double magnitude = log_zero;
    double loss = log_zero;  ///< Of each product, were all to underflow.
    bool is_measured = false;
  };
  const KeptFlags kept;
  const LossLimits limits(plan.compute_dtype);
  std::map<int, Bound> bounds;
  const auto bound_of = [&](const PlacedStep& placed, Side side) {
    const int tensor = placed.tensors->stored[side];
    const auto [kind, at, offset] = placed.places[side];
    if (tensor == no_tensor || kind == Place::Kind::one) return Bound{0};
    Bound& bound = bounds[tensor];
    const bool is_operand = kind == Place::Kind::operand;
    if ((is_operand || std::ranges::count(plan.graph.prefilled, tensor) > 0) &&
        !std::exchange(bound.is_measured, true)) {
      const Magnitudes found =
          magnitudes_of(reals_of(is_operand ? plan.operands[at] : plan.results[at]),
                        is_operand ? call.operands[at] : call.results[at], *plan.machine.kernels);
      bound.magnitude = log_sum(bound.magnitude, std::log2(found.largest_finite) + 1);
    }
    return bound;
  };
  bool stays = plan.constants_flags == 0 && !plan.has_maps;
  plan.for_each_placed([&](const PlannedSubtree& subtree, const PlacedStep& placed) {
    if (!stays) return;
    const Bound a = bound_of(placed, side_a);
    const Bound b = bound_of(placed, side_b);
    const double factor = std::log2(factor_of(plan, placed, call.scaling));
    const double pieces = placed.sums_pieces ? static_cast<double>(subtree.summed_pieces) : 1;
    const double sum = a.magnitude + b.magnitude + std::log2(placed.tensors->terms * pieces);
    if (placed.tensors->stored[side_b] == StepTensors::partials)
      bounds.erase(StepTensors::partials);
    Bound& c = bounds[placed.tensors->stored[side_c]];
    c.magnitude = log_sum(c.magnitude, sum + factor);
    c.loss = std::max(
        {c.loss, 0.0, factor + std::max({0.0, a.loss + b.magnitude, b.loss + a.magnitude})});
    stays = std::max(sum, c.magnitude) < limits.overflowing() - 1 &&
            (placed.places[side_c].is_temporary() || c.loss <= limits.harmless_in_a_tail());
  });
  return stays;
}

}  // namespace

OldValues::OldValues(const PlannedEinsum& plan, const Call& call) : plan_(plan), call_(call) {
  if (!plan.multiplies_temporaries && !has_extreme_factor(plan, call.scaling)) return;
  std::int64_t bytes = 0;
  for (std::size_t result = 0; result < plan.results.size(); ++result) {
    const Layout& layout = plan.results[result];
    if (is_overwritten(result))
      bytes += layout.size() * static_cast<std::int64_t>(size_of(layout.dtype()));
  }
  std::int64_t operand_bytes = 0;
  for (const Extent extent : plan.operand_extents) operand_bytes += extent.end - extent.begin;
  const bool is_cheap =
      bytes <= small_bytes || (!plan.has_memory_limit && bytes <= operand_bytes / operands_divisor);
  if (!is_cheap && stays_in_range(plan, call)) return;
  copy_.emplace(Lease::Use::old_values, bytes, plan.has_memory_limit);
  copy(false);
}

bool OldValues::is_overwritten(std::size_t result) const {
  return call_.scaling.beta.number != 0.0 || plan_.overwrites_operand[result];
}

void OldValues::copy(bool back) const {
  std::byte* next = copy_->data();
  for (std::size_t result = 0; result < plan_.results.size(); ++result) {
    if (!is_overwritten(result)) continue;
    const auto move = [&](std::byte* run, std::size_t bytes) {
      back ? std::memcpy(run, next, bytes) : std::memcpy(next, run, bytes);
      next += bytes;
    };
    for_each_run_of_bytes(plan_.results[result], call_.results[result], std::cref(move));
  }
}

}  // namespace einloom::detail
