#pragma once

#include <optional>

#include "run/scratch.hpp"
#include "run/tiles.hpp"

namespace einloom::detail {

/// The packed tiles of one step that threads share, a round at a time. Each L3 has a copy of its
/// own, since a line that another L3 has written comes as slowly as one from memory.
class SharedTiles {
 public:
  SharedTiles(const Step& step, int threads, const L3Map& l3s);

  /// If so, the threads pack for themselves.
  bool is_empty() const { return copy_bytes_ == 0; }
  bool holds(Side side) const { return !is_empty() && bytes_[side] > 0; }

  /// Forgets the last round, and returns the number of tiles in that of `pass`.
  std::int64_t begin_round(const Pass& pass);

  /// Packs tiles of this thread's copy until none is left to begin.
  void pack(Pass pass, std::byte* scratch, Pace& pace);

  /// Once all have packed: the pass with this thread's copy. A thread that has since moved to an
  /// L3 where none did gets no copy.
  Pass for_this_thread(Pass pass) const;

 private:
  struct alignas(cache_line_bytes) Copy {
    std::atomic<std::int64_t> next_tile;
  };

  void reserve(int threads);
  int this_copy() const { return copies_.size() > 1 ? l3s_.current() : 0; }
  void point_to(int copy, Pass& pass) const;

  const Step& step_;
  const L3Map& l3s_;
  std::array<std::int64_t, 2> bytes_{};
  std::array<std::int64_t, 2> tiles_{};
  std::int64_t copy_bytes_ = 0;
  std::vector<Copy> copies_;
  std::optional<Lease> memory_;
};

}  // namespace einloom::detail
