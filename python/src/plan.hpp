#pragma once

#include "api.hpp"

namespace einloom::python {

/// Adds `plan` and `Plan`.
void define_plan(nb::module_& module);

}  // namespace einloom::python
