#pragma once

// What a node costs, in passes: one loads, adds and stores a vector that lies in L1.

#include "ir/maps/map.hpp"

namespace einloom::detail {

/// Measured on Zen 5, and rounded.
constexpr double passes_of(const MapNode& node) {
  const bool is_double = real_of(node.type) == DType::float64;
  if (arity_of(node.op) == 0) return 0;
  if (is_complex(node.type) && node.op != Op::convert) {
    if (node.op == Op::exp) return 25;
    if (is_analytic(node.op) || node.op == Op::power) return 250;
    return node.op == Op::divide || node.op == Op::abs ? 8 : 1.5;
  }
  if (!is_inexact(node.type) || node.op == Op::convert) return 1.3;
  if (node.op == Op::divide) return is_double ? 3 : 2;
  if (node.op == Op::sqrt) return is_double ? 5.5 : 3;
  if (node.op == Op::exp) return is_double ? 7 : 5;
  if (node.op == Op::power || node.op == Op::logaddexp) return is_double ? 35 : 25;
  if (is_analytic(node.op)) return is_double ? 14 : 10;
  // The cheapest keep their vectors in registers from one to the next.
  return arity_of(node.op) == 3 ? 1.3 : node.op == Op::scale ? 0.8 : 0.45;
}

constexpr double passes_of(Reduction reduction, DType type) {
  if (reduction == Reduction::logsumexp) return 1.5 + passes_of(MapNode{Op::exp, type});
  return !is_inexact(type) ? 1.3 : is_complex(type) && reduction != Reduction::sum ? 4 : 0.5;
}

/// For each vector of a map's widest loop.
inline double passes_of(const Map& map) {
  double passes = passes_of(map.reduction, map.root().type);
  for (const MapNode& node : map.nodes) passes += passes_of(node);
  return passes;
}

}  // namespace einloom::detail
