#include "plan/target.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <string>

#include "kernels/dispatch.hpp"

namespace einloom::detail {
namespace {

/// The number that starts one of Linux's files about a cache, or 0.
long cache_fact(int index, const char* name) {
  const std::string path =
      "/sys/devices/system/cpu/cpu0/cache/index" + std::to_string(index) + "/" + name;
  long number = 0;
  if (std::FILE* file = std::fopen(path.c_str(), "re")) {
    if (std::fscanf(file, "%ld", &number) != 1) number = 0;
    std::fclose(file);
  }
  return number;
}

/// 0 if the system does not tell. The kernel is asked first: the C library knows nothing of Arm's
/// caches, and on AMD adds up the last caches of the whole socket.
double cache_bytes(int level) {
  // The first level's data cache is listed before its instruction cache.
  for (int index = level - 1; index <= level; ++index) {
    if (cache_fact(index, "level") != level) continue;
    if (const long kib = cache_fact(index, "size"); kib > 0) return 1024 * static_cast<double>(kib);
  }
#if defined(_SC_LEVEL1_DCACHE_SIZE)
  constexpr int names[] = {_SC_LEVEL1_DCACHE_SIZE, _SC_LEVEL2_CACHE_SIZE, _SC_LEVEL3_CACHE_SIZE};
  return static_cast<double>(sysconf(names[level - 1]));
#else
  return 0;
#endif
}

/// Virtual machines report zeros and absurd sizes.
double plausible_cache_bytes(int level, double least, double usual, double most) {
  const double reported = cache_bytes(level);
  return reported > 0 ? std::clamp(reported, least, most) : usual;
}

bool is_amd() {
#if defined(__x86_64__)
  __builtin_cpu_init();
  return __builtin_cpu_is("amd");
#else
  return false;
#endif
}

}  // namespace

const Caches& cpu_caches() {
  static const Caches caches{plausible_cache_bytes(1, 16 << 10, 32 << 10, 128 << 10),
                             plausible_cache_bytes(2, 256 << 10, 512 << 10, 2 << 20),
                             plausible_cache_bytes(3, 4 << 20, 16 << 20, 64 << 20), is_amd()};
  return caches;
}

Target target_for(const Overrides& overrides) {
  return {overrides.kernels != nullptr ? overrides.kernels : &active_kernel_set(), cpu_caches(),
          overrides};
}

}  // namespace einloom::detail
