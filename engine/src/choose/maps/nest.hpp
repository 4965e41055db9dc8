#pragma once

// A map with its labels gone: a nest of loops, each with a stride in every tensor.

#include <optional>
#include <vector>

#include "choose/nest.hpp"
#include "ir/maps/map.hpp"

namespace einloom::detail {

struct MapTensor {
  Descriptor descriptor;

  /// A counter lies nowhere: the address of its element is that element.
  bool is_counter = false;

  /// Whether each real number has an exponent beside it, as in plan/extended.hpp.
  bool is_extended = false;

  /// Whether another of the map's tensors is the same but for a shift, and comes to its lines
  /// first.
  bool is_trailing = false;

  std::int64_t element_bytes() const {
    return is_counter
               ? 1
               : static_cast<std::int64_t>(size_of(descriptor.stored)) * (is_extended ? 2 : 1);
  }

  /// Whether a kernel of that type takes its elements as they are.
  bool holds(DType type) const {
    return descriptor.stored == type && via(type) == type && !is_extended && !descriptor.conjugated;
  }

  /// What its elements convert through, on their way to or from a type.
  DType via(DType type) const {
    return is_complex(type) ? descriptor.via : real_of(descriptor.via);
  }
};

struct MapAxis {
  std::int64_t extent;
  std::vector<std::int64_t> stride;  ///< In bytes.

  bool is_reduced() const { return stride.back() == 0; }
};

struct MapNest {
  const Map* map;  ///< Null in that of an indexed operation.

  /// The map's factors, and then its result.
  std::vector<MapTensor> tensors = {};
  std::vector<MapAxis> axes = {};

  int result() const { return static_cast<int>(tensors.size()) - 1; }
  bool reduces() const;
  double bytes(int tensor) const;

  /// How large a cache must be to hold the tensor when the map needs it.
  double footprint(int tensor) const;

  /// A tensor by itself, as the `b` of a nest with the same axes.
  Nest alone(int tensor) const;

  /// The tensor's axes, shortest stride first.
  AxisList by_stride(int tensor) const;
};

/// Merges the axes that are adjacent in every tensor.
void merge_axes(MapNest& nest);

/// The lanes of a tile, or its rows. All its axes are reduced, or none.
struct TileSide {
  /// Innermost first. The tile has all of each but the last.
  AxisList axes = {};
  std::int64_t chunk = 1;     ///< Of the last.
  std::int64_t elements = 1;  ///< In all.

  int last() const { return axes.empty() ? -1 : axes[axes.size() - 1]; }
  bool is_reduced(const MapNest& nest) const {
    return !axes.empty() && nest.axes[axes[0]].is_reduced();
  }

  /// From one of its elements to the next in a tensor, if that is always the same.
  std::optional<std::int64_t> stride_in(const MapNest& nest, int tensor) const;
};

struct MapLoop {
  int axis;
  std::int64_t chunk;
  std::int64_t count;
};

struct MapTile {
  TileSide lanes;
  TileSide rows;

  /// Innermost first, and the reduced ones before the others.
  PerAxis<MapLoop> loops = {};

  /// On one thread.
  double cycles = 0;

  std::int64_t chunk_of(const MapNest& nest, int axis) const;
};

/// What a tensor or a node varies along.
struct Variation {
  bool has_lanes = false;
  bool has_rows = false;

  /// How many of the innermost loops leave it as it is.
  int steady_loops = 0;

  Variation with(const Variation& other) const {
    return {has_lanes || other.has_lanes, has_rows || other.has_rows,
            std::min(steady_loops, other.steady_loops)};
  }
};

Variation variation_of(const MapNest& nest, const MapTile& tile, int tensor);

/// Whether kernels can reach a tensor's tile where it lies. Otherwise it is moved.
bool is_in_reach(const MapNest& nest, const MapTile& tile, int tensor);

/// The tile of the result, as one row, in a map that reduces.
MapTile kept_tile(const MapNest& nest, const MapTile& tile);

}  // namespace einloom::detail
