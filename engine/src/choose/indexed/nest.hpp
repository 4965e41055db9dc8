#pragma once

// An indexed operation with its labels gone.

#include "choose/maps/nest.hpp"
#include "kernels/indexed/tile.hpp"

namespace einloom::detail {

/// Its tensors are the factors, then index arrays and counters, and last the result.
struct IndexedNest : MapNest {
  int factors;
  int matrix;  ///< As in `IndexedOperation`.
  Semiring semiring;
  double coefficient;

  struct Position {
    int array;
    int counter;
    Clamp clamp;
    std::vector<std::int64_t> stride = {};  ///< In bytes, by tensor.
  };
  std::vector<Position> positions = {};

  /// Whether its factors and its result are all real floats of one type, as they lie.
  bool is_plain() const;

  /// Of all that the step may touch of a tensor, wherever the index arrays lead.
  double reach_bytes(int tensor) const;

  bool is_looked_up(int tensor) const;
};

}  // namespace einloom::detail
