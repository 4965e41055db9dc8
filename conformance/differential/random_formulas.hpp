#pragma once

#include "random_program.hpp"

namespace einloom::differential {

/// A few statements with formulas, all of which a program of this dtype must accept. It has no
/// tangent text, and no bounds on its numbers.
RandomProgram random_formulas(oracle::Random& random, DType dtype);

}  // namespace einloom::differential
