#pragma once

// Which labels of some operations can be sliced, and which must be sliced together.

#include <span>

#include "schedule/graph.hpp"

namespace einloom::detail {

/// Labels of different operations that run along the same axes of the tensors between them.
struct LabelClass {
  Labels labels;

  /// Whether running all the operations on one range of it after another gives the right result.
  bool may_slice = true;

  /// The stored tensors that leave the operations, and get only a part of their sum from each
  /// range.
  std::vector<int> partial = {};
};

/// Each label of the operations is in one class. `leaving` is sorted, and has the stored tensors
/// that they write and others read or write too.
std::vector<LabelClass> classes_of(const Graph& graph, std::span<const Operation> operations,
                                   const std::vector<int>& leaving);

}  // namespace einloom::detail
