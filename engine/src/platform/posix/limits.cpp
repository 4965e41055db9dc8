#include "platform/limits.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <vector>

#if defined(__linux__)
#include <sys/sysinfo.h>
#endif

namespace einloom::detail {
namespace {

/// 0 if the file has no such number, or says "max" or -1 for no limit.
std::int64_t number_in(const std::string& path, int place = 0) {
  std::ifstream file(path);
  std::int64_t number = 0;
  for (; place >= 0; --place) {
    if (!(file >> number)) return 0;
  }
  return std::max<std::int64_t>(number, 0);
}

void tighten(ContainerLimits& limits, const std::string& group) {
  for (const char* name : {"/memory.max", "/memory.limit_in_bytes"}) {
    if (const std::int64_t bytes = number_in(group + name); bytes > 0)
      limits.memory_bytes = std::min<std::size_t>(limits.memory_bytes, bytes);
  }
  const auto quota = number_in(group + "/cpu.max") + number_in(group + "/cpu.cfs_quota_us");
  const auto period = number_in(group + "/cpu.max", 1) + number_in(group + "/cpu.cfs_period_us");
  if (quota > 0 && period > 0)
    limits.cpus = static_cast<int>(std::min<std::int64_t>(limits.cpus, (quota - 1) / period + 1));
}

/// Version 1 mounts a group's controllers under any order of their names.
std::vector<const char*> mounts_of(const std::string& kinds) {
  const auto has = [&](const char* kind) {
    return ("," + kinds + ",").find(kind) != std::string::npos;
  };
  if (kinds.empty()) return {""};
  if (has(",cpu,")) return {"cpu", "cpu,cpuacct", "cpuacct,cpu", kinds.c_str()};
  if (has(",memory,")) return {"memory", kinds.c_str()};
  return {};
}

std::size_t soft_limit(int resource) {
  rlimit limit{};
  return getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY ? SIZE_MAX
                                                                             : limit.rlim_cur;
}

}  // namespace

ContainerLimits container_limits(const std::string& root) {
  ContainerLimits limits;
  std::ifstream groups(root + "/proc/self/cgroup");
  // Such as "3:cpu,cpuacct:/a/b", or in version 2 "0::/a/b".
  for (std::string number, kinds, path; std::getline(groups, number, ':') &&
                                        std::getline(groups, kinds, ':') &&
                                        std::getline(groups, path);) {
    for (const char* mount : mounts_of(kinds)) {
      // A container may see its own group at the top, under a path that only the host has.
      std::string group = path;
      for (std::size_t end = group.size(); end != std::string::npos; end = group.rfind('/')) {
        group.resize(end);
        tighten(limits, (root + "/sys/fs/cgroup/").append(mount).append(group));
      }
    }
  }
  return limits;
}

std::size_t machine_memory_bytes() {
  static const std::size_t bytes = []() -> std::size_t {
#if defined(__linux__)
    struct sysinfo info{};
    if (sysinfo(&info) == 0) {
      return std::min<std::size_t>(info.totalram * info.mem_unit, container_limits().memory_bytes) +
             info.totalswap * info.mem_unit;
    }
#endif
    const long pages = sysconf(_SC_PHYS_PAGES);
    return pages > 0 ? static_cast<std::size_t>(pages * sysconf(_SC_PAGESIZE)) : SIZE_MAX / 2;
  }();
  return bytes;
}

std::size_t address_space_limit() { return soft_limit(RLIMIT_AS); }

std::size_t data_limit() { return soft_limit(RLIMIT_DATA); }

}  // namespace einloom::detail
