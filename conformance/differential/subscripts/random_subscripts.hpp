#pragma once

#include "random_program.hpp"

namespace einloom::differential {

/// A few statements with gathers, scatters and shifts, in a semiring that the dtype allows.
RandomProgram random_subscripts(oracle::Random& random, DType dtype);

}  // namespace einloom::differential
