#pragma once

// The layouts of packing buffers, and the moves that fill and empty them.

#include <functional>

#include "choose/moves.hpp"
#include "choose/scheme.hpp"

namespace einloom::detail {

/// A packing buffer, in elements.
struct Buffer {
  PerAxis<std::int64_t> stride;
  std::int64_t elements = 1;

  /// Long rows of lanes are cut into panels, stored one after another, so that a kernel reads
  /// adjacent memory. Each panel takes `count` indices of `axis`, and `width` elements of a row.
  struct Panels {
    int axis = -1;
    std::int64_t count = 0;
    std::int64_t width = 0;
    std::int64_t stride = 0;
  } panels = {};

  /// As in the scheme. With words, the strides and `elements` count those.
  int depth = 1;
  int deep_axis = -1;
};

/// The buffer for a tile of `chunks`, which may fall short of the `full` tile at an edge. Only the
/// lane axes' strides depend on that, so the other groups' tables serve for every tile.
Buffer lay_out_buffer(const Scheme& scheme, Side side, const Chunks& full, const Chunks& chunks);

/// The buffer that a streaming scheme gathers a tile of c in.
Buffer lay_out_stream_buffer(const Nest& nest, const Chunks& full);

/// The move between a tile and its buffer, within one panel and one word.
Box buffer_box(const Nest& nest, Side side, const Chunks& chunks, const Buffer& buffer,
               bool unpacks);

/// Calls `visit` with each move into a buffer: first for its whole panels and words, and then for
/// any rest of either.
void for_each_packing_box(const Nest& nest, Side side, const Chunks& chunks, const Buffer& buffer,
                          const std::function<void(const Box&)>& visit);

/// The move of a scheme that copies.
Box copy_box(const Nest& nest, const Chunks& chunks);

/// Sets `move_cycles` for tiles like this one.
void price_moves(Scheme& scheme, const Chunks& chunks, const Machine& machine);

}  // namespace einloom::detail
