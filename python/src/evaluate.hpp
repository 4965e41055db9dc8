#pragma once

#include <span>

#include "arguments.hpp"

namespace einloom::detail {
struct Program;
}

namespace einloom::python {

/// From the plan cache. A long search releases the GIL.
std::shared_ptr<const detail::Program> find_program(const Equation& equation, Operands operands,
                                                    const Options& options, const Layout* out,
                                                    int threads);

/// `detail::invoke`. Long work releases the GIL.
void run_program(const detail::Program& program, Operands operands, void* result, bool is_out,
                 RunOptions& options);

/// Evaluates an einsum of NumPy arrays. Null if the engine lacks one of the call's dtypes.
/// `planned`, which may be null, is run if it has the operands' layouts and there is no `out`.
nb::object evaluate(const Equation& equation, std::span<const nb::object> arrays,
                    Settings& settings, const detail::Program* planned);

}  // namespace einloom::python
