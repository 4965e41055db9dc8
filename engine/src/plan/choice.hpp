#pragma once

#include "plan/cost.hpp"

namespace einloom::detail {

/// The cheapest scheme and tile for a step.
class Choice {
 public:
  /// `nest` is normalised, and outlives the choice. Unless `may_copy`, even a plain permutation
  /// goes through the kernels that can apply alpha and beta.
  Choice(const Nest& nest, const Target& target, bool may_copy);
  Choice(const Choice&) = delete;
  Choice& operator=(const Choice&) = delete;

  /// Whether the scheme's a and b are the nest's b and a.
  bool swaps() const { return scheme_.nest == &swapped_; }

  const Scheme& scheme() const { return scheme_; }
  const Tiling& tiling() const { return tiling_; }

 private:
  Nest swapped_;
  Scheme scheme_;
  Tiling tiling_;
};

/// A quick figure for a normalised step, with no search for a tile.
double estimate_cycles(const Nest& nest, const Target& target);

}  // namespace einloom::detail
