#include "platform/cpu.hpp"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace einloom::detail {

Cpu this_cpu() {
  Cpu cpu{.caches = {cache_at(1), cache_at(2), cache_at(3)}};
#if defined(__x86_64__)
  __builtin_cpu_init();
  if (__builtin_cpu_is("amd")) cpu.maker = Cpu::Maker::amd;
  if (__builtin_cpu_is("intel")) cpu.maker = Cpu::Maker::intel;
  cpu.has_avx512 = __builtin_cpu_supports("avx512f");
  unsigned signature = 0;
  unsigned unused = 0;
  __get_cpuid(1, &signature, &unused, &unused, &unused);
  cpu.family = static_cast<int>((signature >> 8 & 0xf) + (signature >> 20 & 0xff));
  cpu.model = static_cast<int>((signature >> 4 & 0xf) | (signature >> 12 & 0xf0));
#elif defined(__aarch64__)
  cpu.maker = Cpu::Maker::arm;
#endif
  return cpu;
}

DotInstructions dot_instructions() {
#if defined(__x86_64__)
  __builtin_cpu_init();
  // Older compilers have no names for the last two.
  unsigned amx = 0;
  unsigned vnni = 0;
  unsigned unused = 0;
  __get_cpuid_count(7, 0, &unused, &unused, &unused, &amx);
  __get_cpuid_count(7, 1, &vnni, &unused, &unused, &unused);
  constexpr unsigned bfloat16_tiles_and_int8 = 1U << 22 | 1U << 24 | 1U << 25;
  constexpr unsigned avx_vnni = 1U << 4;
  return {static_cast<bool>(__builtin_cpu_supports("avx512vnni")),
          static_cast<bool>(__builtin_cpu_supports("avx512bf16")), (vnni & avx_vnni) != 0,
          (amx & bfloat16_tiles_and_int8) == bfloat16_tiles_and_int8};
#else
  return arm_dot_instructions();
#endif
}

}  // namespace einloom::detail
