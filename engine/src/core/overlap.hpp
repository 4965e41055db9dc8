#pragma once

#include <optional>
#include <span>
#include <utility>

#include "einloom/tensor.hpp"

namespace einloom::detail {

/// The places, in ascending order, of two views that may share a byte. Views that were cut from one
/// array, along any axes and with any steps, take near linear time.
std::optional<std::pair<std::size_t, std::size_t>> find_overlap(std::span<const MutableView> views);

}  // namespace einloom::detail
