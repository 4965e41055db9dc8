#pragma once

// The kernels of maps. Each does one operation on a tile: some rows of adjacent elements, which lie
// in L1 or in a tensor. Files built with wide instructions include this, so it holds plain data.

#include <cstddef>
#include <cstdint>

#include "core/operators.hpp"

namespace einloom::detail {

/// A row that is alike in all its lanes is kept as so many equal elements: a vector of any type.
inline constexpr int splat_elements = 16;

struct TileOperand {
  int pointer = 0;  ///< Its number among the call's pointers.

  /// If not, each row is a splat.
  bool has_lanes = true;
  std::int64_t row_bytes = 0;
};

struct TileOp;

/// A reduction `continues` from what its result holds. Other kernels ignore that.
using TileKernel = void (*)(const TileOp& op, std::byte* const* pointers, std::int64_t rows,
                            std::int64_t count, bool continues);

struct TileOp {
  TileKernel kernel = nullptr;
  TileOperand in[3] = {};
  TileOperand out = {};
};

/// What a reduction does with its one or two inputs before it takes them in.
enum class Summand : std::uint8_t { element, product, squared_difference, absolute_difference };

/// A `logsumexp` is kept as the largest element, in `out`, and the sum of exponentials relative to
/// that, in `in[2]`. An infinite largest element counts as 0 there.
struct ReductionShape {
  Reduction reduction;
  Summand summand;

  /// Whether each row gives one element, at `out.row_bytes` from the last. With 0, all join in one.
  /// Otherwise each lane gives one.
  bool is_along_lanes;
};

/// For one type. Each gives null for what it has no kernel for.
struct MapKernels {
  TileKernel (*operation)(Op op);  ///< With `Op::load`, a copy.
  TileKernel (*reduction)(const ReductionShape& shape);

  /// Makes a splat of the first element of each row.
  TileKernel splat;

  /// From the two parts of a `logsumexp`.
  TileKernel logarithm_of_sum;
};

}  // namespace einloom::detail
