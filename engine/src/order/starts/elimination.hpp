#pragma once

#include "order/label_sets.hpp"

namespace einloom::detail {

struct EliminationRule {
  /// Picks the label that newly joins the fewest pairs of labels; otherwise the one that leaves
  /// the smallest tensor.
  bool least_fill;
  double noise;
  std::uint64_t seed;
};

/// Sums out one label at a time by multiplying all the tensors that hold it. This suits networks
/// whose labels are shared by many tensors, where pairs alone say little.
Tree elimination_order(const Network& network, const LabelBits& bits, const EliminationRule& rule,
                       const Poll& poll);

}  // namespace einloom::detail
