#pragma once

// Fills the tables of a step once, where its index arrays are constants.

#include "run/indexed/partition.hpp"
#include "run/staged_constants.hpp"

namespace einloom::detail {

/// For each step of the subtree that can use such tables. Returns the
/// bytes that they take.
std::size_t keep_tables(PlannedSubtree& subtree, const PlannedEinsum& plan,
                        const KeptOperands& constants, const Addresses& address,
                        std::byte* scratch);

}  // namespace einloom::detail
