#pragma once

// The entries of a scatter may be added in any order. So if all that is given for each is constant,
// they are sorted once by their places: threads then share none, and each is written once.

#include "einloom/tensor.hpp"
#include "run/indexed/partition.hpp"
#include "run/staged_constants.hpp"

namespace einloom::detail {

/// Points the subtree's steps to sorted copies of such constants, which it appends to the plan's
/// operands and to `constants`. False, with nothing changed, if it has other data for each entry.
bool sort_entries(PlannedSubtree& subtree, PlannedEinsum& plan, KeptOperands& constants,
                  const Addresses& address, std::byte* scratch);

}  // namespace einloom::detail
