#pragma once

#include "kernels/kernel_set.hpp"

namespace einloom::differential {

/// The active kernel set with a planted fault, to show that the test can fail: its float32 kernels
/// drop the last lane of a partly filled vector. Full vectors are right.
const detail::KernelSet& kernels_with_broken_tail();

}  // namespace einloom::differential
