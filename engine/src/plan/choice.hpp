#pragma once

#include "plan/cost.hpp"
#include "plan/stand_in.hpp"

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
  explicit Choice(const Nest& nest) : swapped_(swapped(nest)) {}

  static Decision decide(const Nest& nest, const Target& target);
  void search(const Nest& nest, const Target& target);

  /// False if the decision for the stand-in does not fit the nest itself.
  bool adopt(const Nest& nest, const Nest& stand_in, const Target& target);

  Nest swapped_;
  Scheme scheme_;
  Tiling tiling_;
};

/// A quick figure for a normalised step, with no search for a tile.
double estimate_cycles(const Nest& nest, const Target& target);

}  // namespace einloom::detail
