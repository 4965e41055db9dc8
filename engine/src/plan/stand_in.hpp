#pragma once

// In decoding, one extent grows with every token, and a search for each would cost as much as the
// work. So nearby shapes share the search for one stand-in. The stand-in follows from the shape
// alone, so what is remembered changes no plan.

#include <optional>

#include "plan/scheme.hpp"

namespace einloom::detail {

inline constexpr int max_stand_in_axes = 8;

/// What a search decides, free of the nest it was made for.
struct Decision {
  bool swaps;
  Group lane_group;
  PerSide<bool> packed;
  bool straddles;
  PerSide<double> move_cycles;
  std::array<std::int64_t, max_stand_in_axes> chunks;
};

/// The nest with its long extents rounded up by at most an eighth, each keeping its powers of two.
/// Empty if that changes nothing, or if the step is large enough to repay a search of its own.
std::optional<Nest> stand_in_for(const Nest& nest);

/// `decide(stand_in, target)`, from a small table if it was asked before.
Decision remembered(const Nest& stand_in, const Target& target,
                    Decision (*decide)(const Nest&, const Target&));

}  // namespace einloom::detail
