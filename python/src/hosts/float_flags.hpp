#pragma once

// The processor's floating-point flags, and NumPy's way of reporting them.

#include "api.hpp"

namespace einloom::python {

void define_float_flags(nb::module_& module);

}  // namespace einloom::python
