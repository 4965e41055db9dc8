#pragma once

// Where each tensor lies. Told of every operation in the order they run, it follows how long each
// temporary lives, and then packs them into the workspace or into a piece's own memory.

#include "plan/planned.hpp"

namespace einloom::detail {

/// Memory that is in use from one moment to another, both included.
struct Lifetime {
  std::size_t bytes;
  int first;
  int last;
  std::size_t offset = 0;
};

class Storage {
 public:
  struct Touch {
    const Operation* operation;
    const Subtree* subtree;
  };

  /// The operands from `first_literal` on are no arguments of a run, but the `literal`.
  Storage(const Schedule& schedule, const Graph& graph, int first_literal, Place::Kind literal);

  // A tensor may be an alias.

  /// In the order they run.
  std::span<const Touch> touches(int tensor) const;
  bool is_local(int tensor) const;

  /// In a sliced subtree: whether the piece has touched it already, or every piece reads all of it.
  bool is_near(int tensor, const Subtree& subtree, const Operation& operation,
               bool is_written) const;

  /// Whether its c holds something when the operation runs.
  bool adds(const Operation& operation) const;

  /// Until its subtree or the whole plan is finished, a temporary's place holds only a number.
  Place place(int tensor) const { return uses_[graph_.stored(tensor)].place; }

  /// Notes a temporary of `bytes`, which operation `index` of its subtree is the first to write.
  void add(int tensor, int index, std::size_t bytes);

  /// Memory for a subtree's operations from `first` to `last`.
  Place add_local(int first, int last, std::size_t bytes);

  /// Memory that all threads share while the present wave runs.
  Place add_for_wave(std::size_t bytes);

  void finish(PlannedSubtree& subtree, PlannedWave& wave);
  void finish(PlannedWave& wave);
  void finish(PlannedEinsum& plan);

  /// What is left for the packed tiles of constants.
  double packable_bytes = 0;

 private:
  struct Use {
    int first_touch = 0;
    int touch_count = 0;
    int last_wave = 0;
    Place place = {};
  };

  const Graph& graph_;
  std::vector<Use> uses_;
  std::vector<Touch> touches_;
  std::vector<Lifetime> workspace_;
  std::vector<Lifetime> local_;
  int wave_ = 0;
};

}  // namespace einloom::detail
