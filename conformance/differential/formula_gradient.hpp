#pragma once

#include "program_trial.hpp"

namespace einloom::differential {

/// Throws unless the gradient of the first output, in 64-bit floats, agrees along a random
/// direction with the reference's central differences. Returns false, with nothing checked, if that
/// output has no gradient or is not smooth at the point drawn.
bool check_formula_gradient(const ProgramCase& item, const PlanProgram& plan,
                            oracle::Random& random);

}  // namespace einloom::differential
