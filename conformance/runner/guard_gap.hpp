#pragma once

#include <cstddef>
#include <string_view>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace einloom::conformance {

/// The bytes to leave between a tensor and a guard page: none, except where QEMU emulates AVX2.
/// Unlike a processor, it faults on the lanes that a masked load leaves out.
inline std::size_t guard_gap() {
#if defined(__x86_64__)
  static const bool is_emulated = [] {
    unsigned highest_leaf = 0;
    unsigned name[3]{};
    __cpuid(0x40000000, highest_leaf, name[0], name[1], name[2]);
    return std::string_view(reinterpret_cast<const char*>(name), sizeof name) == "TCGTCGTCGTCG";
  }();
  if (is_emulated && __builtin_cpu_supports("avx2")) return 32;
#endif
  return 0;
}

}  // namespace einloom::conformance
