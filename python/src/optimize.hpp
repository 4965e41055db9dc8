#pragma once

#include "api.hpp"
#include "einloom/options.hpp"

namespace einloom::python {

/// Translates the `optimize` argument.
void read_optimize(nb::handle optimize, std::size_t operand_count, Options& options);

}  // namespace einloom::python
