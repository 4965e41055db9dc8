#pragma once

// The quick path of `install()`: from a call of another library's function to a plan.

#include "api.hpp"

namespace einloom::python {

void define_route(nb::module_& module);

}  // namespace einloom::python
