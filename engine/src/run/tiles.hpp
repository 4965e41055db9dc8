#pragma once

#include "core/memory.hpp"
#include "emit/step.hpp"
#include "run/progress.hpp"
#include "run/threads/task_queue.hpp"

namespace einloom::detail {

inline bool reads_c(const BlockOperands& operands) {
  return operands.update == Update::add || operands.update == Update::scale_and_add;
}

/// What one run of a step does that its plan leaves open. None of it changes a bit of the result.
struct Pass {
  /// In the kernels' terms, at the step's origin.
  BlockOperands operands;
  bool streams = false;  ///< As `streaming_pays` says.
  bool halves = false;   ///< Whether only the step's triangle is computed.

  /// The packed tiles of a and b that threads share, or null, and the sum tiles that they hold.
  std::array<std::byte*, 2> shared{};
  std::int64_t first_k_block = 0;
  std::int64_t end_k_block = INT64_MAX;
};

/// Appends the cache lines of a tile that begins at `start`, and returns the new end of the list.
std::uintptr_t* list_lines(const std::byte* start, const TileLines& lines, std::uintptr_t* list);

/// Runs tasks of one step on one thread.
class TileRunner {
 public:
  /// Unless the step looks ahead for itself, it works on through `for_others`, if that is given.
  TileRunner(const Step& step, const Pass& pass, std::byte* scratch, Pace& pace,
             Lookahead* for_others = nullptr)
      : step_(step),
        pass_(pass),
        operands_(pass.operands),
        scratch_(scratch),
        pace_(pace),
        lookahead_(step.looks_ahead || for_others == nullptr ? own_lookahead_ : *for_others) {}

  /// Packs one of the shared tiles of a or b, which are numbered k-block by k-block.
  void pack_shared(Side side, std::int64_t tile);

  /// False if the run was stopped.
  bool run(TaskQueue::Range tasks);

 private:
  /// A tile's offsets and shape.
  struct Position {
    PerSide<std::int64_t> offset{};
    std::uint32_t edges = 0;
    bool starts_sum = true;
    bool ends_sum = true;
    std::int64_t lead = 0;
    std::array<std::int64_t, 2> shared_offset{};
  };

  static void advance(Position& position, const TileLoop& loop, std::int64_t& index);
  Position along_sum(std::int64_t sum) const;
  bool run_tiles(TaskQueue::Range tasks);
  void compute(const Position& position, BlockOperands& operands);
  void call_in_triangle(const BlockCall& call, std::int64_t lead, const BlockOperands& operands);

  void look_ahead(const Position& now, const Position& next);
  void run_tile(const Position& position);
  const std::byte* packed_input(Side side, const std::byte* source, const Position& position);
  void pack(Side side, const std::byte* source, const TileShape& shape, std::byte* buffer,
            bool has_clear_gaps = false);
  void unpack(std::byte* target, const Move& move);

  const Step& step_;
  const Pass& pass_;
  const BlockOperands& operands_;
  std::byte* scratch_;
  Pace& pace_;
  Lookahead own_lookahead_{};
  Lookahead& lookahead_;

  /// What the buffers of a and b hold. Strides may overlap, so an address alone does not tell.
  struct Held {
    const std::byte* source = nullptr;
    const Hop* move = nullptr;
  };
  std::array<Held, 2> held_;
};

/// A shared tile of b need only be fetched, and the tasks of a triangle are unequal.
inline TaskGrouping grouping_of(const Step& step, bool halves, bool shares_b) {
  constexpr double fetch_share = 0.25;  // By design: of the time to pack a tile.
  return {step.sharing_b, step.b_packing_tiles * (shares_b ? fetch_share : 1), halves};
}

/// Lines that are read first are in cache by then, and so are fresh pages, which the system has
/// just zeroed. Writing past the caches is slower for both. The bits are the same either way.
inline bool streaming_pays(const Step& step, const BlockOperands& operands) {
  const bool aligned = reinterpret_cast<std::uintptr_t>(operands.c) % cache_line_bytes == 0;
  const bool can = step.streams_registers ? aligned && operands.update == Update::assign
                                          : step.stream_kernel != nullptr && !reads_c(operands);
  return can && is_resident(operands.c + step.middle_of_c);
}

}  // namespace einloom::detail
