#pragma once

// Operations that are too small for threads to share run side by side.

#include "schedule/grouping.hpp"

namespace einloom::detail {

class Branches {
 public:
  Branches(const Graph& graph, const Setting& setting)
      : graph_(graph), setting_(setting), marks_(graph.labels.size()) {}

  bool is_small(const FusedGroup& group) const;

  /// Takes small groups that need none of the rest out of those that are `waiting` to run, and
  /// leaves them empty. The wave has no subtrees unless it saves time.
  Wave take(std::span<FusedGroup> waiting);

 private:
  /// What one trial knows of a stored tensor.
  struct Mark {
    int trial = 0;
    int branch = -1;  ///< That writes it.
    int touches = 0;
    bool is_unfinished = false;
  };

  /// Each group starts a branch, and takes in those that it touches.
  struct Trial {
    std::vector<int> taken_in_by;  ///< -1 for a group that is left out.
    std::vector<double> cycles;
    double total = 0;
    double longest = 0;
    double bytes = 0;  ///< Of the tensors that outlive the wave.

    int root_of(int branch);
  };

  Mark& mark_of(int tensor);
  Trial attempt(std::span<const FusedGroup> waiting, double max_cycles, double max_bytes);

  const Graph& graph_;
  const Setting& setting_;
  std::vector<Mark> marks_;
  int trials_ = 0;
};

}  // namespace einloom::detail
