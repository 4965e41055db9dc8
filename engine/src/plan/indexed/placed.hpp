#pragma once

#include "emit/indexed/step.hpp"
#include "plan/place.hpp"

namespace einloom::detail {

struct PlacedIndexed {
  IndexedStep step;

  /// Which of its subtree's targets it adds to, if pieces may have places in common.
  int target = -1;

  double elements = 0;  ///< For `explain`.
};

/// A tensor that several pieces scatter to. It is dense.
struct ScatterTarget {
  Place place;
  std::int64_t bytes;
};

/// How threads share a scatter. Some partial results in a row make a *block*, which is one task.
/// A block adds to the target itself, except within the bytes that earlier blocks span: there it
/// has a copy of its own, and the copies are added in their order at the end. So sorted indices
/// copy a row for each block, and a banded mesh its borders.
struct Partition {
  std::int64_t partials_in_a_block = 1;

  /// Of a target's bytes, and where that lies among the copies.
  struct Copy {
    std::int64_t begin;
    std::int64_t end;
    std::int64_t at;
  };

  /// By block, and then by target.
  std::vector<Copy> copies = {};
  std::int64_t bytes = 0;
};

struct PlannedScatters {
  std::vector<ScatterTarget> targets = {};

  /// The room for copies, and how much of it costs too little to matter.
  Place copies = {};
  std::int64_t room_bytes = 0;
  std::int64_t cheap_bytes = 0;

  /// If the index arrays are constants, once they have been looked at.
  std::optional<Partition> known = {};
};

}  // namespace einloom::detail
