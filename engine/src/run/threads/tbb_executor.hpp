#pragma once

#include "einloom/executor.hpp"

namespace einloom::detail {

/// Works in the calling thread's arena.
Executor& tbb_executor();

/// How many threads that arena allows. It starts none.
int arena_threads();

/// Whether the calling thread has joined an arena: it runs a task, or has done so.
bool is_in_arena();

/// What `tbb::global_control` allows, if that is fewer than the CPUs; otherwise INT32_MAX.
int tbb_limit();

}  // namespace einloom::detail
