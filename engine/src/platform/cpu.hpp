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
  bool for_integers_in_avx2 = false;
  bool in_amx = false;  ///< For both.
};

DotInstructions dot_instructions();

/// Asks the system to let this process use AMX, and returns whether it may.
bool request_amx();

/// The L3s that this process may run under. Without more said, there is one.
struct L3Map {
  int (*count)() = [] { return 1; };

  /// The calling thread's, from 0. The system may move it at any time.
  int (*current)() = [] { return 0; };
};

/// It reads the system's files at the first call of either function.
L3Map this_l3_map();

// The parts of `this_cpu` and `dot_instructions` that only the system can tell.
Cache cache_at(int level);
DotInstructions arm_dot_instructions();

}  // namespace einloom::detail
