#pragma once

#include <cstddef>

#include "kernels/kernel_set.hpp"
#include "plan/overrides.hpp"

namespace einloom::detail {

/// Bytes of data cache: the first two levels for one core, the last shared.
struct Caches {
  double first;
  double second;
  double last;

  /// On AMD's cores the last cache is quick enough to keep a large result in, and main memory is
  /// best fetched ahead into the first cache, even on long runs. On Intel's, neither holds.
  bool are_amd = false;
};

/// This CPU's, or common sizes where the system does not tell.
const Caches& cpu_caches();

/// Below this many cycles, waking another thread costs more than it saves.
inline constexpr double cycles_worth_threads = 100'000;

/// What a step is planned for. The number of threads is no part of it, so the bits of a result do
/// not depend on that.
struct Target {
  const KernelSet* kernels;
  Caches caches;
  Overrides overrides;

  /// The most bytes for one thread's packing buffers.
  std::size_t scratch_bytes = std::size_t{2} << 20;

  /// The most bytes for the partial results of a split sum.
  std::size_t partial_bytes = std::size_t{16} << 20;

  /// False for a step that always runs on one thread.
  bool parallel = true;

  /// Less in a long run, whose threads are awake.
  double cycles_worth_sharing = cycles_worth_threads;
};

Target target_for(const Overrides& overrides);

}  // namespace einloom::detail
