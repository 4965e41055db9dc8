#pragma once

#include <cstdint>

#include "order/network.hpp"

namespace einloom::detail {

struct GreedyRule {
  /// A pair scores its product's size less this many times its inputs' sizes.
  double input_weight = 1;

  /// Noise on the logarithm of each score.
  double temperature = 0;
  std::uint64_t seed = 0;

  /// A product offers only its best pair, and waits if that is taken. Then fewer tensors grow at
  /// once, which suits networks with no geometry. Nor do output labels then make a pair.
  bool offers_one_pair = false;
};

/// Contracts the lowest-scoring pair that shares a label, over and over; then the smallest two.
Tree greedy_order(const Network& network, const GreedyRule& rule, const Poll& poll);

/// The cheaper of the orders without noise, with and without `offers_one_pair`.
Tree greedy_order(const Network& network, const Poll& poll);

/// The start of an order: steps that make nothing larger than their larger input, each of at most
/// `most_products` multiply-adds.
Tree shrinking_steps(const Network& network, double most_products, const Poll& poll);

}  // namespace einloom::detail
