#pragma once

// Cuts a hypergraph in two: it is coarsened level by level, cut, and refined on the way back.
//
// METIS would do this too, but it seeds and draws from the process's `rand`, and sets signal
// handlers. An order would then depend on other threads, and the program's own numbers on einloom.

#include <vector>

#include "order/network.hpp"
#include "order/random.hpp"

namespace einloom::detail {

struct Hypergraph {
  struct Net {
    double weight;
    std::vector<int> pins;  ///< Sorted, and at least two.
  };

  std::vector<double> weights;  ///< Of the vertices.
  std::vector<Net> nets;
};

/// A side, 0 or 1, for each vertex. The nets with pins on both sides weigh little, and each side
/// has about `least_share` of the vertices' weight or more.
std::vector<char> bisection(const Hypergraph& graph, double least_share, Random& random,
                            const Poll& poll);

}  // namespace einloom::detail
