#pragma once

#include <algorithm>
#include <compare>

#include "einloom/options.hpp"
#include "order/network.hpp"

namespace einloom::detail {

/// Sizes are cut off here, so that sums and squares of them stay finite.
inline constexpr double largest_size = 1e150;

/// The definition of `Objective::time` in docs/planning.md, so the same on every machine.
inline constexpr double products_per_element = 12;

/// What one step adds to the cost of an order. `products` counts its multiply-adds.
inline double step_cost(Objective objective, double products, double left, double right,
                        double made) {
  return objective == Objective::time ? products + products_per_element * (left + right + made)
                                      : products;
}

/// Orders compare by `largest`, which is 0 unless size is the objective, and then by `sum`.
struct Cost {
  double largest = 0;
  double sum = 0;

  auto operator<=>(const Cost&) const = default;
};

Cost cost_of(const Network& network, const Tree& tree, Objective objective);

}  // namespace einloom::detail
