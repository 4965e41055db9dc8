#pragma once

// Operations that touch the same large tensors run together, slice by slice, in cache.

#include "schedule/grouping.hpp"

namespace einloom::detail {

FusedGroup group_of(const Operation& operation, const Graph& graph, const Setting& setting);

/// Each operation joins whichever of its neighbours' groups make it quickest, or none.
std::vector<FusedGroup> fused_groups(const Graph& graph, const Setting& setting);

/// The room for partial results that this much work repays.
double partial_elements_for(double cycles, const Setting& setting);

}  // namespace einloom::detail
