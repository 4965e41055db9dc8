#pragma once

// Gathers a graph's operations, one by one, into groups that can run one after another.

#include <functional>
#include <optional>
#include <set>

#include "schedule/waves.hpp"

namespace einloom::detail {

struct FusedGroup : Subtree {
  double cycles = 0;  ///< By the rough model.
  bool is_staged = false;
};

class Grouper {
 public:
  Grouper(const Graph& graph, const Setting& setting)
      : graph_(graph),
        touches_(setting.touches),
        last_touches_(graph.labels.size(), -1),
        writers_(last_touches_) {}

  const FusedGroup& operator[](int group) const { return groups_[group]; }

  /// The groups that last touched those of the operation's stored tensors that `matter`, in order.
  std::vector<int> neighbours(const Operation& operation, const std::function<bool(int)>& matters);

  /// With the groups that must run after one of them, and before another or the operation. In a
  /// graph with maps those are small steps, such as a root between a norm and its use.
  std::vector<int> with_between(std::vector<int> members, const Operation& operation) const;

  /// The operations of `members` and then this one. Empty if some other group must run between.
  std::vector<Operation> joined(std::span<const int> members, const Operation& operation) const;

  /// Appends a group that has those operations.
  void add(FusedGroup group, std::span<const int> members);

  /// In an order that they can run in.
  std::vector<FusedGroup> finish() &&;

 private:
  std::optional<std::vector<int>> followers(std::span<const int> members,
                                            const Operation& operation) const;
  bool needs(std::span<const Operation> operations, const std::set<int>& made) const;
  bool are_closed(std::span<const int> members, const Operation& operation) const;
  void append(FusedGroup group);

  const Graph& graph_;
  const std::vector<int>& touches_;
  std::vector<FusedGroup> groups_;  ///< One that has moved on is left empty.

  /// By group: how often operations outside it touch what it writes.
  std::vector<int> open_touches_;

  // By stored tensor: the last group to touch it, and to write it.
  std::vector<int> last_touches_;
  std::vector<int> writers_;
};

}  // namespace einloom::detail
