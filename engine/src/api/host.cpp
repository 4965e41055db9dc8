#include "api/host.hpp"

#include <cstdlib>

#include "choose/bucketing.hpp"
#include "kernels/dispatch.hpp"
#include "machine/profiles.hpp"

namespace einloom::detail {

const Machine& host_machine() {
  static const Machine machine = [] {
    const char* name = std::getenv("EINLOOM_ISA");
    const bool is_named = name != nullptr && *name != '\0';
    Machine host = machine_for(this_cpu(),
                               is_named ? kernel_set_named(name) : *supported_kernel_sets().back());
    host.memory_bytes = static_cast<double>(
        std::min({machine_memory_bytes(), address_space_limit(), data_limit()}));
    return host;
  }();
  return machine;
}

Target host_target() {
  static constinit DecisionMemo memo;
  return {.machine = host_machine(), .memo = &memo};
}

}  // namespace einloom::detail
