#pragma once

#include "api.hpp"
#include "einloom/equation.hpp"

namespace einloom::python {

/// Whether `value` is an `einloom.named`.
bool is_named(nb::handle value);

Equation read_named(nb::handle value);

void define_named(nb::module_& module);

}  // namespace einloom::python
