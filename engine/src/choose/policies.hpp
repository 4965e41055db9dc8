#pragma once

// How a step meets memory: the order of its tiles, what it fetches ahead, and what it streams.

#include "choose/scheme.hpp"

namespace einloom::detail {

/// Whether tiles are visited in the output's memory order, since writing it is most of the work.
bool follows_output(const Nest& nest, const Machine& machine);

/// Whether arithmetic takes about as long as reading everything from memory, or longer.
bool is_busy(const Scheme& scheme, const Machine& machine);

/// What a kernel touches in a tensor before it comes back to continue a run.
struct Streams {
  double pages = 1;
  bool interleave = false;  ///< Several lie in one page, where the hardware follows only one.
};

/// The run is along the tensor's first `run_axes` axes by stride.
Streams streams_of(const Scheme& scheme, Side side, const Chunks& chunks, int run_axes);

Streaming streaming_for(const Scheme& scheme, const Target& target);

/// Whether a tensor's tiles come from far enough away to be worth asking for early.
bool looks_ahead(const Scheme& scheme, Side side, const Chunks& chunks, const Target& target);

/// Whether computing one triangle of a symmetric c saves more than mirroring each part costs.
bool is_worth_mirroring(const Scheme& scheme, int splits, const Machine& machine);

/// For each element that is copied across the diagonal.
double mirror_cycles(const Nest& nest, const Machine& machine);

/// How a step uses the packed tiles of one operand.
struct TileUse {
  double users;  ///< Output tiles, for each packed one.
  double output_tiles;
  double step_cycles;
  bool is_kept;  ///< Whether a thread packs a tile once for all of its users that it takes.
};

/// With this many threads, packing each for itself would take too long. May be endless.
double threads_worth_sharing(const Scheme& scheme, Side side, const Target& target,
                             const TileUse& use);

/// For the shared tiles of one round.
double round_bytes(const Target& target);

RunOrder run_order(const Scheme& scheme, const Chunks& chunks, const Target& target);

}  // namespace einloom::detail
