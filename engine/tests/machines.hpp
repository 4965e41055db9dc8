#pragma once

#include <vector>

#include "machine/profiles.hpp"

namespace einloom::testing {

/// The shape of a kernel set without its kernels, so that any CPU can plan for it, but not run it.
constexpr detail::KernelSet outline(const char* name, int vector_bytes, int registers,
                                    bool free_masks) {
  detail::KernelSet set{};
  set.name = name;
  set.vector_bytes = vector_bytes;
  set.vector_registers = registers;
  set.free_masks = free_masks;
  for (detail::BlockFinder& finder : set.block_finders)
    finder = [](const detail::BlockShape&) { return detail::Microkernel{}; };
  set.move_kernel = [](const detail::MoveShape&) -> detail::MoveKernel {
    return [](const detail::MoveTables&, const std::byte*, std::byte*, detail::Lookahead&) {};
  };
  return set;
}

inline constexpr std::array kernel_outlines{
    outline("baseline", 16, 16, false), outline("avx2", 32, 16, false),
    outline("avx512", 64, 32, true), outline("neon", 16, 32, false)};

/// Each profile with each kernel set, whatever CPU the test runs on: with its own caches, and with
/// the smallest and the largest that detection can give it.
inline std::vector<detail::Machine> every_machine() {
  std::vector<detail::Machine> machines;
  for (const detail::Machine& profile : detail::profiles()) {
    for (const detail::KernelSet& kernels : kernel_outlines) {
      machines.emplace_back(profile).kernels = &kernels;
      for (const double bytes : {1.0, 1e12}) {
        machines.push_back(machines.back());
        machines.back().caches =
            detail::machine_for({.caches = {{{bytes}, {bytes}, {bytes}}}}, kernels).caches;
      }
    }
  }
  return machines;
}

}  // namespace einloom::testing
