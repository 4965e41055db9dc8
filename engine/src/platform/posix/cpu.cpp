#include "platform/cpu.hpp"

#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <fstream>
#include <string>

#if defined(__linux__)
#include <sys/auxv.h>
#endif

namespace einloom::detail {
namespace {

/// The word in one of Linux's files about the first CPU, or nothing.
std::string fact(const std::string& name) {
  std::string word;
  std::ifstream("/sys/devices/system/cpu/cpu0/" + name) >> word;
  return word;
}

/// The CPUs in a mask such as "00ff,000000ff".
int cpus_in(const std::string& mask) {
  int count = 0;
  for (const char digit : mask)
    count += std::popcount(std::strtoul(std::string(1, digit).c_str(), nullptr, 16));
  return std::max(count, 1);
}

}  // namespace

/// The kernel is asked first: the C library knows nothing of Arm's caches, and on AMD adds up the
/// L3s of the whole socket.
Cache cache_at(int level) {
  // The first level's data cache is listed before its instruction cache.
  for (int index = level - 1; index <= level; ++index) {
    const std::string folder = "cache/index" + std::to_string(index);
    if (fact(folder + "/level") != std::to_string(level)) continue;
    const long kib = std::strtol(fact(folder + "/size").c_str(), nullptr, 10);
    if (kib > 0)
      return {1024 * static_cast<double>(kib), cpus_in(fact(folder + "/shared_cpu_map"))};
  }
#if defined(_SC_LEVEL1_DCACHE_SIZE)
  constexpr int names[] = {_SC_LEVEL1_DCACHE_SIZE, _SC_LEVEL2_CACHE_SIZE, _SC_LEVEL3_CACHE_SIZE};
  return {static_cast<double>(std::max(sysconf(names[level - 1]), 0L))};
#else
  return {};
#endif
}

DotInstructions arm_dot_instructions() {
#if defined(__linux__) && defined(__aarch64__)
  // HWCAP_ASIMDDP and HWCAP2_BF16, which older headers lack.
  return {(getauxval(AT_HWCAP) >> 20 & 1) != 0, (getauxval(AT_HWCAP2) >> 14 & 1) != 0};
#else
  return {};
#endif
}

}  // namespace einloom::detail
