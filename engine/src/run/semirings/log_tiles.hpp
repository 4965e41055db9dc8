#pragma once

// The elements of a step in the log semiring whose terms all lie so far below their row's and
// column's maxima that the ordinary product lost them. They are summed again tile by tile:
//
// 1. A max-plus GEMM gives each element's largest term in each chunk of the sum. A chunk whose
//    largest is far below the element's adds nothing, and in wide-ranged data most are.
// 2. A chunk that matters to many elements, as in a band or a mask, is an ordinary GEMM between
//    exponentials with shifts of its own.
// 3. What is left takes an exponential for each term.

#include "run/progress.hpp"
#include "run/semirings/log_operands.hpp"
#include "run/threads/task_queue.hpp"

namespace einloom::detail {

/// Stores the elements that have `lost_mark`, in a range of the pass's tiles.
void run_log_tiles(const LogPass& pass, const LogOperands& operands, const KernelSet& kernels,
                   TaskQueue::Range tiles, std::byte* scratch, Pace& pace);

}  // namespace einloom::detail
