#include "run/range/stripped.hpp"

#include <cmath>
#include <numbers>

#include "run/copies.hpp"
#include "run/range/extended.hpp"
#include "run/range/losses.hpp"
#include "run/range/magnitudes.hpp"
#include "run/range/range_guard.hpp"

namespace einloom::detail {
namespace {

// A mantissa whose largest part has a power of two in here is left as it is. Even a complex one is
// then between 0.1 and 10.
constexpr int least_power = -3;
constexpr int most_power = 1;

/// Returns the power of two that was taken out.
std::int64_t run_in_range(const PlannedEinsum& plan, const Call& call, const Range& range,
                          Losses& losses) {
  const void* const* operands = call.operands;
  std::vector<const void*> addresses(operands, operands + plan.operands.size());
  std::vector<Memory> copies;
  std::int64_t power = 0;
  for (std::size_t index = 0; index < plan.stripping->operands.size(); ++index) {
    const Reals& reals = plan.stripping->operands[index];
    const int excess = range.excess_of(reals, operands[index]).value_or(0);
    if (excess == 0) continue;
    const Layout& layout = plan.operands[index];
    const Extent extent = plan.operand_extents[index];
    auto* const copy = static_cast<std::byte*>(set_aside(operands[index], layout, copies));
    if (may_overlap_itself(layout)) {
      const auto count =
          (extent.end - extent.begin) / static_cast<std::int64_t>(size_of(layout.dtype()));
      scale(reals_of(Layout(layout.dtype(), {count})), copy + extent.begin, -excess);
    } else {
      scale(reals, copy, -excess);
    }
    if (take_flags(underflow_flag) != 0) losses.settled[static_cast<int>(index)] = one_unit;
    addresses[index] = copy;
    power += excess;
  }
  return power + execute(plan,
                         {addresses.data(), call.results, {}, call.options, call.all_or_nothing},
                         {&losses, &range});
}

/// Brings a mantissa near 1, given the power of two that was taken out. Returns the exponent.
double normalise(const Reals& reals, void* mantissa, const Magnitudes& found, std::int64_t power) {
  if (found.largest_finite == 0) return 0;
  if (const int excess = std::ilogb(found.largest_finite);
      excess < least_power || excess > most_power) {
    scale(reals, mantissa, -excess);
    power += excess;
  }
  return static_cast<double>(power) * (std::numbers::ln2 / std::numbers::ln10);
}

/// Sums of several terms have no common power of two, so a program is planned as extended at once.
void strip_each_result(const PlannedEinsum& plan, const Call& call) {
  std::vector<ResultPower> powers(plan.results.size());
  execute_finding_powers(plan, call, powers);
  for (std::size_t index = 0; index < powers.size(); ++index) {
    const Reals reals = reals_of(plan.results[index]);
    const Magnitudes found = magnitudes_of(reals, call.results[index], *plan.machine.kernels);
    call.options.exponent[index] =
        normalise(reals, call.results[index], found, powers[index].taken_out);
  }
}

}  // namespace

void execute_stripped(const PlannedEinsum& plan, const Call& call) {
  if (plan.is_extended) return strip_each_result(plan, call);
  const Stripping& stripping = *plan.stripping;
  const KernelSet& kernels = *plan.machine.kernels;
  std::optional<Tensor> wide;
  void* const mantissa =
      stripping.wide_result ? wide.emplace(*stripping.wide_result).data() : call.results[0];
  const Call steps{
      call.operands, &mantissa, {}, call.options, wide ? nullptr : call.all_or_nothing};
  const DType arithmetic = arithmetic_for(plan.compute_dtype);
  const KeptFlags kept;
  std::int64_t power = 0;
  Magnitudes found;
  bool is_right = false;
  for (const bool careful : {false, true}) {
    Losses losses(plan);
    power = run_in_range(plan, steps, {arithmetic, careful, kernels}, losses);
    found = magnitudes_of(stripping.mantissa, mantissa, kernels);
    // One power for a whole tensor loses its small elements, which may meet another's large ones.
    is_right = std::log2(found.largest_finite) >=
               LossLimits(arithmetic).hiding(losses.settled[plan.graph.first_result]);
    if (found.all_finite || (losses.flags & overflow_flag) == 0) break;
    is_right = false;
  }
  if (!is_right) {
    ResultPower extended{power + (found.largest_finite > 0 ? std::ilogb(found.largest_finite) : 0)};
    execute_extended(plan, steps, {&extended, 1});
    power = extended.taken_out;
    found = magnitudes_of(stripping.mantissa, mantissa, kernels);
  }
  const double exponent = normalise(stripping.mantissa, mantissa, found, power);
  if (wide)
    execute(*stripping.narrowing, {&mantissa, call.results, {}, {.threads = call.options.threads}});
  *call.options.exponent = exponent;
}

}  // namespace einloom::detail
