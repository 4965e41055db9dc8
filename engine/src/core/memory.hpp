#pragma once

#include <cstddef>
#include <memory>

#include "einloom/tensor.hpp"

namespace einloom::detail {

inline constexpr std::size_t cache_line_bytes = 64;

using Memory = std::unique_ptr<void, Release>;

/// Uninitialised memory on a cache line, in huge pages if large. Throws `ErrorKind::memory`.
Memory allocate(std::size_t bytes);

/// The machine's memory and swap.
std::size_t machine_memory_bytes();

}  // namespace einloom::detail
