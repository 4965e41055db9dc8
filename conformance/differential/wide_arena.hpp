#pragma once

#include <functional>

namespace einloom::differential {

inline constexpr int wide_arena_threads = 5;

/// Runs `work` in a TBB arena of more threads than the machine need have.
void run_in_wide_arena(const std::function<void()>& work);

/// Whether any thread but the caller's has entered that arena.
bool workers_joined_wide_arena();

}  // namespace einloom::differential
