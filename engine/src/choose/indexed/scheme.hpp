#pragma once

// How an indexed step loops. Its kernels run along one axis, the *lanes*, for each entry of a tile
// of the *inner* axes, and are called for each entry of the *outer* ones. Two index arrays over
// different labels then each fill tables of their own length, and not of the product of both.

#include "choose/indexed/nest.hpp"
#include "choose/target.hpp"

namespace einloom::detail {

/// Some axes, innermost first, and the positions that depend on them.
struct EntryAxes {
  AxisList axes = {};
  std::vector<int> positions = {};
  double entries = 1;
};

struct IndexedScheme {
  enum class Kind : std::uint8_t {
    rows,  ///< The result has the lanes, if there are any.
    dots,  ///< The lanes are summed.
    gemm,  ///< So they are, by a GEMM for each matrix, whose columns are the result's rows.
  };
  Kind kind = Kind::rows;
  int lanes = -1;
  int columns = -1;
  bool is_strided = false;  ///< Whether the lanes are not adjacent in some tensor that has them.
  EntryAxes inner = {};
  EntryAxes outer = {};
  double cycles = 0;
};

IndexedScheme choose_scheme(const IndexedNest& nest, const Target& target);

/// The most rows that one of its GEMMs has room for.
std::int64_t most_gemm_rows(const IndexedNest& nest, const IndexedScheme& scheme,
                            const Target& target);

}  // namespace einloom::detail
