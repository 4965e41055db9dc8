#include "api/host.hpp"

#include <cstdlib>

#include "choose/bucketing.hpp"
#include "kernels/dispatch.hpp"
#include "machine/profiles.hpp"

namespace einloom::detail {
namespace {

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

const Machine& host_machine() {
  static const Machine machine = [] {
    const std::string_view isa = variable("EINLOOM_ISA");
    const std::string_view profile = variable("EINLOOM_PROFILE");
    Machine host = machine_for(
        this_cpu(), isa.empty() ? *supported_kernel_sets().back() : kernel_set_named(isa),
        profile.empty() ? nullptr : &profile_named(profile));
    host.l3s = this_l3_map();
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
