#pragma once

#include <span>

#include "calls/arguments.hpp"

namespace einloom::python {

/// Winning the GIL back from a busy thread takes milliseconds, so short work keeps it.
inline constexpr double cycles_worth_releasing_gil = 1e5;

/// From the plan cache. A long search releases the GIL.
Plan find_plan(const Equation& equation, Operands operands, const Options& options,
               const Layout* out, int threads);

/// `binding::run`. Long work releases the GIL.
void run_plan(const Plan& plan, Operands operands, void* result, bool is_out, RunOptions& options);

/// Evaluates an einsum of NumPy arrays. Null if the engine lacks one of the call's dtypes.
/// `planned`, which may be null, is run if it has the operands' layouts and there is no `out`.
nb::object evaluate(const Equation& equation, std::span<const nb::object> arrays,
                    Settings& settings, const Plan* planned);

}  // namespace einloom::python
