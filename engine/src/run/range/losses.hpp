#pragma once

// Follows a run's underflows from step to step; see plan/loss.hpp. Until the CPU raises a flag,
// nothing is measured.

#include <atomic>
#include <mutex>

#include "platform/float_flags.hpp"
#include "run/range/magnitudes.hpp"
#include "run/team.hpp"

namespace einloom::detail {

/// What is harmless in the arithmetic of one plan, as logarithms to base 2.
class LossLimits {
 public:
  explicit LossLimits(DType compute_dtype);

  /// A product that is in range can lose so many units and stay within the error bound.
  static constexpr double always_harmless = 4;

  /// So many units are still far below the least normal number. Where a result also has ordinary
  /// elements, as the tail of a Gaussian does, that much is harmless too.
  double harmless_in_a_tail() const { return digits_ * 2.0 / 3; }

  /// An element of this magnitude is rounded by more than it has lost.
  double hiding(const Loss& loss) const { return loss.per_element + log_unit_ + digits_; }

  /// Whether a tensor that nothing more is known of may be the worse for its loss.
  bool may_show(const Loss& loss, const Reals& reals, const void* data,
                const KernelSet& kernels) const;

  double digits() const { return digits_; }
  double overflowing() const { return max_exponent_; }

 private:
  int digits_;
  int max_exponent_;
  int log_unit_;
};

/// Beside the CPU's flags: a map has met what may not be the answer as it was written.
inline constexpr unsigned redo_flag = 1U << 31;

/// Of a whole run.
class Losses {
 public:
  explicit Losses(const PlannedEinsum& plan)
      : flags(plan.constants_flags), settled(plan.constants_losses) {}

  /// Takes in what one piece's steps lost. Any thread may call it.
  void add_piece(const LossMap& piece, std::int64_t summed_pieces);

  /// After a wave, whose tensors were all then multiplied by 2^power.
  void settle(std::int64_t power) {
    for (const auto& [tensor, loss] : pending_)
      settled[tensor] = settled[tensor] + loss.times(static_cast<double>(power));
    if (!pending_.empty()) pending_.clear();
  }

  /// Before a wave runs again.
  void forget_wave() { pending_.clear(); }

  /// The range flags that any step raised.
  std::atomic<unsigned> flags;

  /// Of the waves that have ended.
  LossMap settled;

 private:
  std::mutex mutex_;
  LossMap pending_;
};

/// Of the steps of one piece, on one thread.
class PieceLosses {
 public:
  /// Without `run` it follows nothing.
  PieceLosses(const PlannedEinsum& plan, Losses* run, Team& team, const Worker& worker)
      : plan_(plan), run_(run), team_(team), worker_(worker) {}

  /// Runs a step by `compute`, which returns its `Scales`. `address(side)` finds its tensors.
  template <class Address, class Compute>
  void follow(const PlacedStep& placed, const Address& address, const Compute& compute) {
    const auto tensors = [&] { return Tensors{address(side_a), address(side_b), address(side_c)}; };
    Loss loss;
    if (run_ != nullptr && !(own_.empty() && run_->settled.empty())) [[unlikely]]
      loss = inherited(placed, tensors());
    const Scales scales = compute();
    if (run_ == nullptr) return;
    const unsigned flags = take_flags(range_flags);
    if (flags != 0 || loss || hides_overflow(placed)) [[unlikely]]
      note(placed, tensors(), loss, flags, scales);
  }

  /// A map may magnify any error, so it must not read a loss that shows.
  void check_input(int stored, const Reals& reals, const void* data) {
    if (run_ == nullptr || (own_.empty() && run_->settled.empty())) return;
    const Loss loss = loss_of(stored);
    if (loss && LossLimits(plan_.compute_dtype).may_show(loss, reals, data, *plan_.machine.kernels))
      ask_for_redo();
  }

  void ask_for_redo() {
    if (run_ != nullptr) run_->flags |= redo_flag;
  }

  void finish(std::int64_t summed_pieces) {
    if (!own_.empty()) run_->add_piece(own_, summed_pieces);
  }

  struct Scales {
    /// The run's own, if it multiplied the sums.
    const Coefficient* alpha;

    /// If the exponent is stripped: the power of two that then multiplied c,
    std::int64_t power = 0;

    /// or for a piece that leaves, the powers that were taken out of it and of c.
    std::optional<std::array<std::int64_t, 2>> leaving = {};
  };

 private:
  using Tensors = PerSide<const std::byte*>;

  /// The instruction for bfloat16 pairs raises no flags.
  static bool hides_overflow(const PlacedStep& placed) {
    return placed.contraction() != nullptr &&
           placed.contraction()->step.format == InputFormat::bfloat16_pairs &&
           placed.places[side_c].is_temporary();
  }

  Loss loss_of(int tensor) const;
  Magnitudes measured(const PlacedStep& placed, Side side, const Tensors& tensors) const;
  Loss inherited(const PlacedStep& placed, const Tensors& tensors) const;
  void note(const PlacedStep& placed, const Tensors& tensors, Loss loss, unsigned flags,
            const Scales& scales);

  const PlannedEinsum& plan_;
  Losses* run_;
  Team& team_;
  const Worker& worker_;
  LossMap own_;
};

}  // namespace einloom::detail
