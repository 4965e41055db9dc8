#pragma once

#include "api.hpp"
#include "einloom/options.hpp"

namespace einloom::python {

/// Translates the `optimize` argument.
void read_optimize(nb::handle optimize, std::size_t operand_count, Options& options);

Objective objective_named(std::string_view name);

}  // namespace einloom::python
