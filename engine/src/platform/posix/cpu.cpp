#include "platform/cpu.hpp"

#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <fstream>
#include <map>
#include <string>
#include <vector>

#if defined(__linux__)
#include <sched.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#endif

#include "platform/threads.hpp"

namespace einloom::detail {
namespace {

/// The word in one of Linux's files about a CPU, or nothing.
std::string fact(const std::string& name, int cpu = 0) {
  std::string word;
  std::ifstream("/sys/devices/system/cpu/cpu" + std::to_string(cpu) + "/" + name) >> word;
  return word;
}

/// The CPUs in a mask such as "00ff,000000ff".
int cpus_in(const std::string& mask) {
  int count = 0;
  for (const char digit : mask)
    count += std::popcount(std::strtoul(std::string(1, digit).c_str(), nullptr, 16));
  return std::max(count, 1);
}

struct L3Numbers {
  int count = 1;
  std::vector<int> by_cpu;  ///< 0 for a CPU that the process could not use at first.
};

[[maybe_unused]] const L3Numbers& l3_numbers() {
  // Never destroyed, since a call may outlast main.
  static const L3Numbers& kept = *[] {
    auto* const found = new L3Numbers;
    std::map<std::string, int> numbers;
    for (const int cpu : usable_cpus()) {
      const std::string sharers = fact("cache/index3/shared_cpu_list", cpu);
      found->by_cpu.resize(cpu + 1);
      found->by_cpu[cpu] = numbers.emplace(sharers, numbers.size()).first->second;
      found->count = static_cast<int>(numbers.size());
    }
    return found;
  }();
  return kept;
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

L3Map this_l3_map() {
#if defined(__linux__)
  return {[] { return l3_numbers().count; },
          [] {
            const std::vector<int>& numbers = l3_numbers().by_cpu;
            const int cpu = sched_getcpu();
            return cpu >= 0 && cpu < std::ssize(numbers) ? numbers[cpu] : 0;
          }};
#else
  return {};
#endif
}

bool request_amx() {
#if defined(__linux__) && defined(__x86_64__)
  // ARCH_REQ_XCOMP_PERM and XFEATURE_XTILEDATA, which older headers lack.
  return syscall(SYS_arch_prctl, 0x1023, 18) == 0;
#else
  return false;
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
