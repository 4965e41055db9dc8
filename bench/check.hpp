#pragma once

#include <functional>
#include <string>

#include "einloom/equation.hpp"
#include "einloom/options.hpp"

namespace einloom::bench {

/// Compares `result` with the reference, and says what it compared. Throws if it is wrong.
///
/// The reference does about `budget` operand loads for each comparison: on the whole result if that
/// is enough, or else on sampled elements. Where even one element sums too many terms, `rerun` gets
/// operands that are 0 outside a window on each summed label, so the reference can skip the rest.
std::string check_result(const Equation& equation, Operands operands, const View& result,
                         const std::function<Tensor(Operands)>& rerun, double budget);

}  // namespace einloom::bench
