#pragma once

#include <cstdint>

namespace einloom::detail {

/// Cache lines that the next tile needs. Kernels ask for a few at each tick of their own work, so
/// that waiting for memory overlaps with it, whatever the strides.
struct Lookahead {
  const std::uintptr_t* next;
  const std::uintptr_t* end;

  /// Otherwise into L2, where the lines displace nothing that a kernel is using.
  bool into_l1;
};

}  // namespace einloom::detail
