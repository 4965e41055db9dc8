#pragma once

#include "plan/planned.hpp"

namespace einloom::detail {

/// After a run of a plan that has `hidden_terms`: makes NaN of each element that has one.
void expose_hidden_terms(const PlannedEinsum& plan, const void* const* operands, void* result,
                         const RunOptions& options);

/// For a program, whose terms no such search follows: throws if its inputs hold both infinities.
void refuse_opposite_infinities(Semiring semiring, std::span<const std::string> names,
                                Operands inputs);

}  // namespace einloom::detail
