#pragma once

#include <array>

#include "machine/machine.hpp"

namespace einloom::differential {

/// The baseline kernels with each dot instruction in plain C++, so that any CPU tests the packing
/// and the edges of words. One set has the signs and the rounding of x86, and one those of Arm.
/// Like the real ones, their bfloat16 instructions flush subnormal numbers. The first also has a
/// matrix unit.
const std::array<detail::KernelSet, 2>& portable_kernels();

/// The same CPU, but with prices at which its matrix unit, if any, takes all that it can.
inline detail::Machine with_free_matrix_unit(detail::Machine machine) {
  machine.prices.matrix_multiply_add = machine.prices.matrix_call = 0.01;
  machine.prices.multiply_add = machine.prices.integer_multiply_add = 100;
  return machine;
}

}  // namespace einloom::differential
