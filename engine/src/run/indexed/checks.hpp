#pragma once

#include "ir/formulas.hpp"
#include "kernels/kernel_set.hpp"

namespace einloom::detail {

/// Whether all the index arrays of a check are constants. `is_constant` is by input.
bool is_constant(const IndexCheck& check, const std::vector<bool>& is_constant);

/// Throws as `check_each_index` does, but takes a pass in vectors where all is well.
void check_indices(const IndexCheck& check, std::span<const View> inputs, const KernelSet& kernels,
                   int threads);

}  // namespace einloom::detail
