#pragma once

#include <cstddef>

namespace einloom::detail {

/// Cache lines that the next tile needs. Kernels ask for a few at each tick of their own work, so
/// that waiting for memory overlaps with it, whatever the strides.
struct Lookahead {
  const std::byte* const* next;
  const std::byte* const* end;
};

}  // namespace einloom::detail
