#pragma once

#include <optional>

#include "kernels/kernel_set.hpp"

namespace einloom::detail {

/// Runs each kernel on one block. Nothing if any differs from plain loops on sums that are exact;
/// otherwise the same kernels, with `rounds_alike` found out.
std::optional<MatrixKernels> checked(MatrixKernels kernels, int vector_bytes);

}  // namespace einloom::detail
