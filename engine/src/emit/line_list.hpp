#pragma once

// The list of cache lines that a thread asks for ahead of its work.

#include "choose/target.hpp"
#include "emit/step.hpp"

namespace einloom::detail {

/// It is written a batch at a time, so it has room for one more.
constexpr std::size_t line_list_bytes(std::int64_t lines) {
  return (lines + lookahead_batch) * sizeof(std::uintptr_t);
}

inline bool line_list_fits(std::int64_t lines, const Target& target) {
  constexpr std::size_t divisor = 32;  // By design: of a thread's scratch.
  return lines * sizeof(std::uintptr_t) <= target.scratch_bytes / divisor;
}

}  // namespace einloom::detail
