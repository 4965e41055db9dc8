#pragma once

#include <memory>

#include "choose/target.hpp"
#include "core/repeats.hpp"
#include "order/search.hpp"
#include "plan/planned.hpp"

namespace einloom::detail {

/// Throws for options that make no sense.
SearchRequest request_of(const Options& options, DType compute_dtype, const Machine& machine);

/// Whether a plan adds so many pieces to a logarithm in float32 that it must be made in float64.
bool needs_wide_logarithms(const PlannedEinsum& plan);

/// Takes an equation through every stage. The plan depends on these arguments alone.
/// `known_order` is the tree of an earlier plan for the same ones.
std::shared_ptr<const PlannedEinsum> plan_einsum(const Equation& equation,
                                                 std::vector<Layout> operands,
                                                 const Options& options, const Target& target,
                                                 const SearchHost& host = {},
                                                 const Tree* known_order = nullptr,
                                                 Repeats repeats = Repeats::none);

}  // namespace einloom::detail
