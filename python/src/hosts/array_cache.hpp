#pragma once

// NumPy's allocator under `install()`. malloc gives each large temporary back to the system, and
// has the next one faulted in afresh, which takes longer than most elementwise work.

#include "api.hpp"

namespace einloom::python {

void define_array_cache(nb::module_& module);

/// Frees the blocks that it keeps.
void empty_array_cache();

/// Whether it is NumPy's own or this one, and so none that the program chose.
bool is_default_allocator(nb::handle handler);

}  // namespace einloom::python
