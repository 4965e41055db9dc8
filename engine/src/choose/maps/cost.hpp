#pragma once

// The fine model of a map.

#include "choose/maps/nest.hpp"
#include "choose/moves.hpp"
#include "choose/target.hpp"
#include "kernels/maps/tile.hpp"

namespace einloom::detail {

/// The nodes that a reduction's kernel takes in, with what it does to them itself.
struct Summands {
  Summand form = Summand::element;
  int first;
  int second;

  /// The nodes that it computes itself, or -1.
  std::array<int, 2> absorbed = {-1, -1};
};

Summands summands_of(const MapNest& nest);

/// From a tensor to a buffer with rows of this length, which leaves out a side that the tensor does
/// not vary along. `lanes` and `rows` are the chunks of the two sides.
Box staging_box(const MapNest& nest, const MapTile& tile, int tensor, std::int64_t row_bytes,
                std::int64_t lanes, std::int64_t rows);

/// How many whole tiles a map has in use at once, roughly.
double tiles_in_use(const MapNest& nest);

double cycles_of(const MapNest& nest, const MapTile& tile, const Target& target);

}  // namespace einloom::detail
