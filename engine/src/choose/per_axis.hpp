#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "core/invariant.hpp"
#include "einloom/detail/small_vector.hpp"

namespace einloom::detail {

/// A tensor has under 2^63 elements, so under 64 axes longer than 1; a step has two inputs.
inline constexpr int max_step_axes = 128;

/// Enough for all but steps of very high rank, and yet it fits a small stack.
template <class T>
using PerAxis = SmallVector<T, 24>;

/// Positions in a list of axes.
using AxisList = PerAxis<std::uint8_t>;

constexpr std::int64_t divide_up(std::int64_t value, std::int64_t by) {
  return (value + by - 1) / by;
}

constexpr std::int64_t round_up(std::int64_t value, std::int64_t to) {
  return divide_up(value, to) * to;
}

}  // namespace einloom::detail
