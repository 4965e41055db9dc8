#include "run/range/exponents.hpp"

#include <cmath>

#include "core/dtypes.hpp"
#include "run/range/magnitudes.hpp"

namespace einloom::detail {

// By design. A tensor that leaves its pieces may be twice as far out, and a product of two such
// must leave most of the dtype's range to the smaller elements, and room for a long sum.
Range::Range(DType arithmetic, bool careful, const KernelSet& kernels)
    : least_(real_of(arithmetic) == DType::float32 ? -12 : -64),
      most_(-least_ * (careful ? 1 : 2)),
      careful_(careful),
      kernels_(kernels) {}

std::optional<int> Range::excess_of(const Reals& reals, const void* data) const {
  if (!is_inexact(reals.dtype)) return 0;
  const double seen = careful_ ? 0 : glance(reals, data, std::ldexp(1.0, least_));
  if (seen > 0 && holds(std::ilogb(seen))) return 0;
  const double largest = magnitudes_of(reals, data, kernels_).largest_finite;
  if (largest == 0) return std::nullopt;
  const int power = std::ilogb(largest);
  return holds(power) ? 0 : power;
}

double CommonPower::factor_for(std::int64_t power) {
  constexpr std::int64_t past_any_range = 4096;
  if (!power_) power_ = power;
  for (std::int64_t seen = largest_; power > seen && !largest_.compare_exchange_weak(seen, power);)
    continue;
  return std::ldexp(1.0,
                    static_cast<int>(std::clamp(power - *power_, -past_any_range, past_any_range)));
}

}  // namespace einloom::detail
