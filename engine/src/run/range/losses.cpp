#include "run/range/losses.hpp"

#include <limits>

#include "core/dtypes.hpp"

namespace einloom::detail {
namespace {

using Single = std::numeric_limits<float>;
using Double = std::numeric_limits<double>;

/// By design: a tensor this much smaller than its partner is looked at first.
constexpr std::int64_t much_smaller = 4;

bool flushes_subnormals() {
  const KeptFlags kept;
  const volatile float least = Single::min();
  const volatile float half = least / 2;
  return half == 0;
}

}  // namespace

LossLimits::LossLimits(DType compute_dtype) {
  const bool is_narrow = real_of(arithmetic_for(compute_dtype)) == DType::float32;
  digits_ = is_narrow ? Single::digits : Double::digits;
  max_exponent_ = is_narrow ? Single::max_exponent : Double::max_exponent;
  // A caller that has the CPU flush subnormal numbers makes the least normal one the unit.
  log_unit_ = (is_narrow ? Single::min_exponent : Double::min_exponent) - 1 -
              (flushes_subnormals() ? 0 : digits_);
}

bool LossLimits::may_show(const Loss& loss, const Reals& reals, const void* data,
                          const KernelSet& kernels) const {
  if (loss.per_product <= always_harmless) return false;
  const KeptFlags kept;
  const bool may_be_a_tail = loss.per_product <= harmless_in_a_tail();
  const double ordinary = std::exp2(hiding(loss) + digits());
  if (may_be_a_tail && glance(reals, data, ordinary) > 0) return false;
  const Magnitudes found = magnitudes_of(reals, data, kernels);
  const bool is_a_tail = may_be_a_tail && found.largest_finite >= ordinary;
  return !is_a_tail && std::log2(found.least) < hiding(loss);
}

// Pieces end in any order, so they are joined by maxima, which do not depend on that.
void Losses::add_piece(const LossMap& piece, std::int64_t summed_pieces) {
  const double log_pieces = std::log2(static_cast<double>(summed_pieces));
  const std::lock_guard lock(mutex_);
  for (const auto& [tensor, loss] : piece) {
    if (tensor == StepTensors::partials) continue;
    Loss& most = pending_[tensor];
    most = {std::max(most.per_product, loss.per_product),
            std::max(most.per_element, loss.per_element + log_pieces)};
  }
}

Loss PieceLosses::loss_of(int tensor) const {
  Loss loss;
  for (const LossMap* losses : {&own_, static_cast<const LossMap*>(&run_->settled)}) {
    if (const auto found = losses->find(tensor); found != losses->end())
      loss = loss + found->second;
  }
  return loss;
}

Magnitudes PieceLosses::measured(const PlacedStep& placed, Side side,
                                 const Tensors& tensors) const {
  const Reals& reals = placed.tensors->reals[side];
  const KernelSet& kernels = *plan_.machine.kernels;
  if (!placed.load().parallel) return magnitudes_of(reals, tensors[side], kernels);
  Magnitudes all;
  std::mutex mutex;
  team_.share_elements(
      placed.load(), reals.walk.elements, worker_, [&](std::int64_t begin, std::int64_t end) {
        const Magnitudes some = magnitudes_of(reals, tensors[side], kernels, begin, end);
        const std::lock_guard lock(mutex);
        all.add(some);
      });
  return all;
}

Loss PieceLosses::inherited(const PlacedStep& placed, const Tensors& tensors) const {
  const auto& [stored, reals, terms] = *placed.tensors;
  if (stored[side_a] == no_tensor) return loss_of(stored[side_b]);
  const KeptFlags kept;
  const LossLimits limits(plan_.compute_dtype);
  const std::array losses{loss_of(stored[side_a]), loss_of(stored[side_b])};
  Loss all;
  for (const Side side : {side_a, side_b}) {
    const Side other = side == side_a ? side_b : side_a;
    if (!losses[side]) continue;
    if (much_smaller * reals[side].walk.elements <= reals[other].walk.elements &&
        std::log2(measured(placed, side, tensors).least) >= limits.hiding(losses[side]))
      continue;
    // The partner may have lost all that it had.
    const double largest = std::log2(measured(placed, other, tensors).largest_finite);
    all =
        all + losses[side].times(log_sum(largest, limits.hiding(losses[other]) - limits.digits()));
  }
  return all;
}

void PieceLosses::note(const PlacedStep& placed, const Tensors& tensors, Loss loss, unsigned flags,
                       const Scales& scales) {
  const KeptFlags kept;
  const auto& [stored, reals, terms] = *placed.tensors;
  const bool is_whole = stored[side_c] != StepTensors::partials;
  if (hides_overflow(placed) && (!is_whole || !measured(placed, side_c, tensors).all_finite))
    flags |= overflow_flag;
  run_->flags |= flags;
  if (stored[side_b] == StepTensors::partials) own_.erase(StepTensors::partials);

  const Loss fresh = (flags & underflow_flag) != 0 ? one_unit : Loss{};
  if (scales.leaving) {
    // The factor between the two powers may itself have underflowed.
    const auto [own, common] = *scales.leaving;
    const double largest = fresh ? measured(placed, side_b, tensors).largest_finite : 0;
    loss = loss.times(static_cast<double>(own)) +
           fresh.times(static_cast<double>(common) + std::log2(1 + largest));
  } else {
    const double factor = std::log2(std::abs(placed.coefficient.number)) +
                          (scales.alpha != nullptr ? std::log2(std::abs(scales.alpha->number)) : 0);
    loss =
        (loss + fresh).summed(std::log2(terms)).times(factor + static_cast<double>(scales.power)) +
        fresh.times(static_cast<double>(std::max<std::int64_t>(scales.power, 0)));
  }
  if (!loss) return;
  Loss& total = own_[stored[side_c]];
  total = total + loss;
  const LossLimits limits(plan_.compute_dtype);
  if (is_whole && !scales.leaving && total.per_product > limits.harmless_in_a_tail() &&
      std::log2(measured(placed, side_c, tensors).least) >= limits.hiding(total))
    own_.erase(stored[side_c]);
}

}  // namespace einloom::detail
