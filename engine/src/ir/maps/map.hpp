#pragma once

// A *map* is an elementwise formula of several tensors, which is perhaps then reduced.

#include <array>
#include <span>
#include <string>
#include <vector>

#include "core/dtypes.hpp"
#include "core/operators.hpp"
#include "core/scaling.hpp"

namespace einloom::detail {

/// Its arguments have its own type, unless it converts them.
struct MapNode {
  Op op;
  DType type;
  std::array<int, 3> arguments = {-1, -1, -1};

  /// For a load or an index: which of the map's tensors it reads.
  int factor = -1;
  Coefficient number = {};

  /// Whether the planner put it there, so that a call is redone as written if it leaves the range.
  bool is_guarded = false;

  std::span<const int> inputs() const { return std::span(arguments).first(arity_of(op)); }
};

struct Map {
  /// Each comes after its arguments, and the last is the result.
  std::vector<MapNode> nodes;
  Reduction reduction = Reduction::sum;

  /// Whether its elements are reduced in an order that no layout, slice or tile changes.
  bool has_fixed_order = false;

  const MapNode& root() const { return nodes.back(); }
};

/// What a map of a program with this dtype computes in. Integers wrap when they are stored.
constexpr DType map_type_for(DType dtype) {
  if (is_half(dtype)) return DType::float32;
  return is_inexact(dtype) || dtype == DType::uint64 ? dtype : DType::int64;
}

/// How the elements of a type are stored, if a program's own temporaries would not hold them.
constexpr std::optional<DType> storage_for(DType type, DType dtype) {
  if (is_inexact(dtype) && real_of(type) == real_of(map_type_for(dtype))) return std::nullopt;
  return type;
}

/// In a program's notation, without the reduction. `factors` has a text for each tensor.
std::string to_text(const Map& map, std::span<const std::string> factors);

}  // namespace einloom::detail
