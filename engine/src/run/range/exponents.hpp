#pragma once

// Keeps a run's tensors in range by exact powers of two. Each tensor of a tree is a factor of the
// result once, so one total of all the powers taken out is the result's exponent.

#include <atomic>
#include <optional>

#include "emit/walk.hpp"
#include "kernels/kernel_set.hpp"

namespace einloom::detail {

/// In powers of two: where the largest element of a tensor may lie.
class Range {
 public:
  /// One that is not `careful` only glances at most tensors. That proves that nothing vanishes;
  /// whatever overflows all the same shows in the result, and the run is then made again.
  Range(DType arithmetic, bool careful, const KernelSet& kernels);

  bool holds(std::int64_t power) const { return power >= least_ && power <= most_; }

  /// What to take out of a tensor: 0 if it is in range, and nothing if it has no finite size but 0.
  std::optional<int> excess_of(const Reals& reals, const void* data) const;

 private:
  int least_;
  int most_;
  bool careful_;
  const KernelSet& kernels_;
};

/// The pieces of a wave each have a power of their own, and are scaled to a common one as they
/// leave.
class CommonPower {
 public:
  /// Without a guess the first piece sets it, so they must come one after another.
  explicit CommonPower(std::optional<std::int64_t> guess) : power_(guess) {}

  /// The factor for a piece with this power taken out.
  double factor_for(std::int64_t power);

  std::int64_t power() const { return power_.value_or(0); }

  /// That of the largest piece, or `power()` if all were 0.
  std::int64_t largest() const { return largest_ == INT64_MIN ? power() : largest_.load(); }

 private:
  std::optional<std::int64_t> power_;
  std::atomic<std::int64_t> largest_ = INT64_MIN;
};

}  // namespace einloom::detail
