#pragma once

// Copy kernels: between them they move any strided box to any other. They pack operands, unpack
// results and permute tensors. All offsets are in bytes.

#include <cstddef>
#include <cstdint>

#include "kernels/lookahead.hpp"

namespace einloom::detail {

enum class MoveKind : std::uint8_t {
  runs,  ///< Runs that are contiguous on both sides.

  streams,     ///< Runs whose whole cache lines are written past the caches.
  elements,    ///< One element at a time.
  strided,     ///< The same, at one stride: `inner` has a count, and that stride as its one hop.
  transpose,   ///< Square blocks, transposed in registers.
  interleave,  ///< Two or four runs of small elements are interleaved into one.
  zip,         ///< Two to four runs of 4-byte or 8-byte elements become one run of records.
  unzip,       ///< The reverse.
  windows,     ///< Each vector written is shuffled together from a few vectors read.
};

struct Hop {
  std::int64_t from;
  std::int64_t to;
};

struct Hops {
  const Hop* first;
  std::int64_t count;
};

inline constexpr int hops_per_tick = 16;
inline constexpr int zipped_vectors_per_tick = 4;  // Of each run.
inline constexpr int max_zipped_runs = 4;
inline constexpr int window_lane_bytes = 4;
inline constexpr int max_window_lanes = 16;
inline constexpr int max_windows = 8;
inline constexpr int least_interleaved_bytes = 16;

/// One vector to write, in 4-byte lanes, and the vectors to read for it.
struct Shuffle {
  std::int32_t source_lane[max_window_lanes];  ///< For each lane, its place in its window.
  std::int64_t from[max_windows];
  std::uint16_t fills[max_windows];  ///< The lanes that each window supplies.
  std::int64_t to;
};

/// A move visits each hop of `inner` from each hop of `outer`. Copying an element twice does no
/// harm, so a ragged end is met by overlapping the piece before it.
struct MoveTables {
  Hops outer;

  /// In a transpose, elements that are adjacent in the destination.
  Hops inner;

  /// In a transpose, elements that are adjacent in the source. In an interleave or a zip, the runs.
  Hops across;

  const Shuffle* shuffles;
  std::int64_t shuffle_count;
  std::int64_t run_bytes;

  /// Whether a transpose follows the destination's order rather than the source's.
  bool writes_in_order;

  /// For each tick: a transposed block, or up to `hops_per_tick` hops or units of a run.
  int lookahead_lines;
};

/// Names a kernel.
struct MoveShape {
  MoveKind kind;
  int element_bytes;  ///< What is moved as a unit: a power of two, and no longer than a run.

  /// transpose: the block's side. interleave and zips: the runs. windows: vectors read for each
  /// written.
  int width;
};

using MoveKernel = void (*)(const MoveTables& tables, const std::byte* from, std::byte* to,
                            Lookahead& lookahead);

}  // namespace einloom::detail
