#pragma once

#include "api.hpp"
#include "einloom/equation.hpp"

namespace einloom::python {

/// The view that a pure transpose or diagonal amounts to. Null if the equation sums, or does not
/// fit the array.
nb::object view_for(const Equation& equation, PyArrayObject* array);

}  // namespace einloom::python
