#pragma once

// An einsum that is given one array several times, as "ij,jk,kl,lm" on one matrix, can share
// products. It is then planned as a program of one term.

#include "choose/target.hpp"
#include "core/repeats.hpp"
#include "plan/planned.hpp"
#include "schedule/operands.hpp"

namespace einloom::detail {

/// Gives `plan` the steps of that program, if they are clearly quicker and need no more workspace.
void share_products(PlannedEinsum& plan, const StridedNetwork& strided, Repeats repeats,
                    std::optional<std::size_t> memory_limit, const Target& target,
                    const SearchHost& host);

}  // namespace einloom::detail
