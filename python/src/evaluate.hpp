#pragma once

#include <span>

#include "arguments.hpp"

namespace einloom::detail {
struct Program;
}

namespace einloom::python {

/// Evaluates an einsum of NumPy arrays. Null if the engine lacks one of the call's dtypes.
/// `planned`, which may be null, is run if it has the operands' layouts and there is no `out`.
nb::object evaluate(const Equation& equation, std::span<const nb::object> arrays,
                    Settings& settings, const detail::Program* planned);

}  // namespace einloom::python
