#pragma once

#include "machine/machine.hpp"
#include "workload/workload.hpp"

namespace einloom::bench {

/// A random case of one step, with any mix of axes, whose tensors take about `bytes`.
workload::Case calibration_case(std::uint64_t seed, double bytes);

/// The case with each extent rounded down to a power of two, so that its strides crowd the caches.
workload::Case in_powers_of_two(workload::Case item);

/// Sizes that cycle through the levels of memory.
double calibration_bytes(std::uint64_t seed, const detail::Machine& machine);

}  // namespace einloom::bench
