#pragma once

// How a step's own number and a run's alpha and beta reach the kernels.

#include "core/scaling.hpp"
#include "plan/planned.hpp"

namespace einloom::detail {

inline bool is_result(const PlacedStep& placed) {
  return placed.places[side_c].kind == Place::Kind::result;
}

/// `run` applies to results alone.
inline BlockOperands update_of(const PlacedStep& placed, const Scaling& run, double factor) {
  Scaling scaling{placed.coefficient};
  if (is_result(placed)) {
    scaling = {{run.alpha.number * placed.coefficient.number.real(),
                run.alpha.integer * placed.coefficient.integer},
               run.beta};
  }
  scaling.alpha.number *= factor;
  if (placed.adds) scaling.beta = {1, 1};
  const auto& [alpha, beta] = scaling;
  const bool scales = alpha.number != 1.0;
  const Update update = beta.number == 0.0             ? (scales ? Update::scale : Update::assign)
                        : scales || beta.number != 1.0 ? Update::scale_and_add
                                                       : Update::add;
  return {nullptr,
          nullptr,
          nullptr,
          {alpha.number.real(), alpha.number.imag(), alpha.integer},
          {beta.number.real(), beta.number.imag(), beta.integer},
          update,
          false,
          false};
}

/// In the log semiring the last pass adds their logarithm instead.
inline Scaling with_repeats(const Scaling& scaling, const PlannedEinsum& plan) {
  if (plan.semiring == Semiring::log) return scaling;
  return {{scaling.alpha.number * plan.repeats, scaling.alpha.integer * plan.wrapped_repeats},
          scaling.beta};
}

inline bool can_apply(const Step& step, const BlockOperands& operands) {
  if (step.scalings == Step::Scalings::real)
    return operands.alpha.imag == 0 && operands.beta.imag == 0;
  return step.scalings == Step::Scalings::any || operands.update == Update::assign;
}

}  // namespace einloom::detail
