#pragma once

#include "api.hpp"

namespace einloom::python {

/// Raises unless a plan's call has as many operands as were planned.
void check_count(const nb::args& operands, std::size_t planned);

/// As opt_einsum's list of tuples.
nb::list listed_path(const Path& path);

/// Adds `plan` and `Plan`.
void define_plan(nb::module_& module);

}  // namespace einloom::python
