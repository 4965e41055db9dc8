#pragma once

// For many tiny problems, such as a million 3x3 matrices. Each piece is turned once, so that
// vectors run across the problems in every step, where each step would otherwise turn it for
// itself.

#include "schedule/waves.hpp"

namespace einloom::detail {

/// Has a sliced subtree of a program copy its operands' pieces in and its results' pieces out.
/// Leaves it as it is, and returns false, unless its problems are tiny.
bool stage(Subtree& subtree, Graph& graph, const Setting& setting);

}  // namespace einloom::detail
