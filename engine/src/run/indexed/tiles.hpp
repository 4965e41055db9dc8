#pragma once

#include <span>

#include "plan/indexed/placed.hpp"
#include "run/team.hpp"

namespace einloom::detail {

/// A row of the result that lies wholly from `begin` to `end` is added to `copy` instead.
struct Redirection {
  std::byte* begin = nullptr;
  std::byte* end = nullptr;
  std::byte* copy = nullptr;
};

/// On one thread. Returns whether an order of einloom's own may have left the range.
bool run_indexed(const PlacedIndexed& placed, const PerAxis<std::int64_t>& piece,
                 std::span<std::byte* const> tensors, const Redirection& redirection, bool adds,
                 const Worker& worker);

/// The first and the last byte that it would write, from the result's address. It reads only the
/// index arrays that lead there.
Interval written_bytes(const IndexedStep& step, std::span<std::byte* const> tensors,
                       std::byte* scratch);

}  // namespace einloom::detail
