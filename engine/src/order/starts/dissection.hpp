#pragma once

#include "order/network.hpp"

namespace einloom::detail {

struct DissectionRule {
  /// The least share of the smaller half.
  double least_share;

  /// How much the labels that leave a part count in its balance, beside its tensors.
  double boundary_weight;
  std::uint64_t seed;
};

/// Cuts the network in two across few labels, and each half again. This suits large networks with
/// some geometry, where choosing the next step well says nothing of the last.
Tree dissection_order(const Network& network, const DissectionRule& rule, const Poll& poll);

/// The first cut alone: 0 or 1 for each input.
std::vector<char> first_cut_of(const Network& network, const DissectionRule& rule,
                               const Poll& poll);

}  // namespace einloom::detail
