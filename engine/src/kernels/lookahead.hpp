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

/// How a dot or a sweep passes along each long run.
struct RunOrder {
  /// The run is cut into this many stretches, which take turns.
  std::int16_t streams = 1;

  /// Unless 0, it asks for lines this far ahead of its loads.
  std::int16_t read_ahead_bytes = 0;
};

}  // namespace einloom::detail
