#pragma once

#include <span>

#include "machine/machine.hpp"

namespace einloom::detail {

/// One for each kind of CPU, with the caches of a typical one.
std::span<const Machine> profiles();

/// Throws if there is none of that name.
const Machine& profile_named(std::string_view name);

/// The profile that suits a CPU, with that CPU's own caches.
Machine machine_for(const Cpu& cpu, const KernelSet& kernels, const Machine* profile = nullptr);

}  // namespace einloom::detail
