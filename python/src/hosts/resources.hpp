#pragma once

// The memory and threads that einloom takes of the process.

#include "api.hpp"

namespace einloom::python {

void define_resources(nb::module_& module);

}  // namespace einloom::python
