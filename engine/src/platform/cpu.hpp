#pragma once

// What the system says of the CPU.

#include <array>
#include <cstdint>

namespace einloom::detail {

/// A data cache, and how many hardware threads share it.
struct Cache {
  double bytes = 0;
  int threads = 1;
};

struct Cpu {
  enum class Maker : std::uint8_t { unknown, amd, intel, arm } maker = Maker::unknown;
  int family = 0;  ///< This and the model are as CPUID numbers them.
  int model = 0;
  bool has_avx512 = false;

  /// The first to the third level; of 0 bytes where the system does not tell.
  std::array<Cache, 3> caches = {};
};

Cpu this_cpu();

/// The extensions of AVX-512 or of NEON that multiply narrow elements and add them up.
struct DotInstructions {
  bool for_integers = false;
  bool for_bfloat16 = false;
};

DotInstructions dot_instructions();

// The parts of those two that only the system can tell.
Cache cache_at(int level);
DotInstructions arm_dot_instructions();

}  // namespace einloom::detail
