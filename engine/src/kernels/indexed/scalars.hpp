#pragma once

#include <array>

#include "einloom/options.hpp"
#include "kernels/indexed/tile.hpp"
#include "kernels/kernel_set.hpp"

namespace einloom::detail {

/// How entries are added to the places of one tensor.
struct Adding {
  /// c += the first factor, with weights of 1.
  IndexedKernel kernel;

  /// What leaves every element as it is, as a whole number of elements.
  std::array<std::byte, 16> identity;
};

Adding adding_for(const KernelSet& kernels, DType dtype, Semiring semiring, bool is_extended);

ConvertKernel conjugation_kernel(DType dtype);

}  // namespace einloom::detail
