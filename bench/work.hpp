#pragma once

#include "ir/problem.hpp"
#include "report/results.hpp"
#include "workload/workload.hpp"

namespace einloom::bench {

/// The operations of contracting along `path`, and the bytes of the operands and the result.
/// A label summed in one operand alone counts as summed first, and a diagonal as its own elements.
Work work_of(const detail::Problem& problem, const std::vector<Layout>& operands, const Path& path,
             const std::vector<workload::Source>& sources = {});

}  // namespace einloom::bench
