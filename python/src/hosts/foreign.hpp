#pragma once

// Einsums on PyTorch's memory and threads, for the package's own modules.

#include "api.hpp"

namespace einloom::python {

void define_foreign(nb::module_& module);

}  // namespace einloom::python
