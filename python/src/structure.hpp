#pragma once

// What the parser and the planner know of an einsum, for the package's own modules.

#include "api.hpp"

namespace einloom::python {

void define_structure(nb::module_& module);

}  // namespace einloom::python
