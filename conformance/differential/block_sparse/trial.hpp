#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>

#include "kernels/kernel_set.hpp"

namespace einloom::differential {

/// Runs the einsum or program on block tensors that a seed stands for, on each kernel set, against
/// the reference's dense result and its list of blocks. Gives a report of the first fault.
/// `paths` counts the plans that used each mechanism.
std::optional<std::string> fault_in_blocks(std::uint64_t seed,
                                           std::span<const detail::KernelSet* const> kernel_sets,
                                           std::map<std::string, std::int64_t>& paths);

}  // namespace einloom::differential
