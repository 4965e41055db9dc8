#include "plan/target.hpp"

#include <unistd.h>

#include <algorithm>

#include "kernels/dispatch.hpp"

namespace einloom::detail {

const Caches& cpu_caches() {
  static const Caches caches = [] {
    Caches found{32 << 10, 512 << 10, 16 << 20};
#if defined(_SC_LEVEL1_DCACHE_SIZE)
    // Virtual machines report zeros and absurd sizes.
    const auto read = [](int name, double& bytes, double least, double most) {
      const auto reported = static_cast<double>(sysconf(name));
      if (reported > 0) bytes = std::clamp(reported, least, most);
    };
    read(_SC_LEVEL1_DCACHE_SIZE, found.first, 16 << 10, 128 << 10);
    read(_SC_LEVEL2_CACHE_SIZE, found.second, 256 << 10, 2 << 20);
    read(_SC_LEVEL3_CACHE_SIZE, found.last, 4 << 20, 64 << 20);
#endif
    return found;
  }();
  return caches;
}

Target target_for(const Overrides& overrides) {
  return {overrides.kernels != nullptr ? overrides.kernels : &active_kernel_set(), cpu_caches(),
          overrides};
}

}  // namespace einloom::detail
