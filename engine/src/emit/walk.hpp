#pragma once

// Plain loops over the elements of a tensor, for the passes that are no contraction.

#include <algorithm>
#include <array>
#include <vector>

#include "choose/nest.hpp"

namespace einloom::detail {

/// In elements, for each of the tensors that a walk goes through together.
using Offsets = std::array<std::int64_t, 5>;

struct Walk {
  struct Loop {
    std::int64_t extent;
    Offsets stride;
  };

  /// Innermost first. There is always one.
  std::vector<Loop> loops = {{1, {}}};
  Offsets origin = {};
  std::int64_t elements = 1;

  /// Goes round all the loops so far.
  void add(const Loop& outer);

  /// Calls `visit(offsets, count)` for each run of the innermost loop, from one element to another.
  template <class Visit>
  void for_each_run(std::int64_t begin, std::int64_t end, const Visit& visit) const {
    PerAxis<std::int64_t> indices(std::max(static_cast<int>(loops.size()), 1), 0);
    Offsets offsets = origin;
    const auto move = [&](std::size_t loop, std::int64_t steps) {
      indices[static_cast<int>(loop)] += steps;
      for (std::size_t side = 0; side < offsets.size(); ++side)
        offsets[side] += steps * loops[loop].stride[side];
    };
    std::int64_t rest = begin;
    for (std::size_t loop = 0; rest != 0 && loop < loops.size(); ++loop) {
      move(loop, rest % loops[loop].extent);
      rest /= loops[loop].extent;
    }
    while (begin < end) {
      const std::int64_t count = std::min(end - begin, loops[0].extent - indices[0]);
      visit(offsets, count);
      begin += count;
      if (begin == end) return;
      move(0, -indices[0]);
      std::size_t loop = 1;
      for (; indices[static_cast<int>(loop)] + 1 == loops[loop].extent; ++loop)
        move(loop, 1 - loops[loop].extent);
      move(loop, 1);
    }
  }
};

/// Over the real numbers of one tensor, as its first, from the shortest stride up.
struct Reals {
  Walk walk;
  DType dtype;
};

Reals reals_of(const Nest& nest, Side side);
Reals reals_of(const Layout& layout);

}  // namespace einloom::detail
