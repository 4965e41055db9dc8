#pragma once

// Shares a scatter among threads: see `Partition`.

#include <functional>

#include "run/indexed/tiles.hpp"

namespace einloom::detail {

/// Of operands, counters, and a subtree's targets and copies.
using Addresses = std::function<std::byte*(const Place&)>;

/// Whether only these operands lead to the subtree's targets. `is_constant` is by operand.
bool has_constant_places(const PlannedSubtree& subtree, const std::vector<bool>& is_constant);

/// The most blocks whose copies are cheap. It depends on the plan and the indices alone, so the
/// bits do not depend on the threads.
Partition partition_of(const PlannedSubtree& subtree, const Addresses& address, Team& team);

/// The copies of one run of a subtree.
class ScatterCopies {
 public:
  /// Clears them.
  ScatterCopies(const PlannedSubtree& subtree, const Addresses& address, Team& team);

  std::int64_t partials_in_a_block() const { return partition_.partials_in_a_block; }
  Redirection redirection(std::int64_t partial, int target) const;

  /// Once all pieces have run.
  void add_to_targets() const;

 private:
  const IndexedStep& step_of(int target) const;
  template <class Work>
  void for_each_stretch(const Work& work) const;

  const PlannedSubtree& subtree_;
  Team& team_;
  std::optional<Partition> own_;
  const Partition& partition_;
  std::byte* copies_;
  SmallVector<std::byte*, 4> targets_;
};

}  // namespace einloom::detail
