#pragma once

// What a schedule is made of, and how a sliced subtree's pieces become tasks.

#include "schedule/slicing.hpp"

namespace einloom::detail {

/// Operations that run together, once for each piece of the sliced labels. A temporary that no
/// others touch lives only as long as a piece.
struct Subtree {
  std::vector<Operation> operations;

  /// Only the first may have a chunk that does not divide its size.
  std::vector<Slice> slices = {};

  /// If the pieces of summed labels go to several partial results: the label that numbers those.
  Label partial_label = -1;

  /// If it is staged: the slice that is innermost in each of a piece's own tensors.
  int innermost_slice = -1;

  /// Aliases of the constants that are kept in that layout, one piece after another.
  std::vector<int> staged_constants = {};

  /// The most that threads may have for their own copies of what it scatters to.
  double copied_elements = 0;

  /// Whether each piece adds only a part of the sum to this stored tensor.
  bool sums_pieces_in(int tensor) const;
};

/// Subtrees that need nothing from each other. Waves run one after another.
struct Wave {
  std::vector<Subtree> subtrees;

  /// Whether threads take whole pieces. Otherwise they share each operation.
  bool concurrent = false;
};

using Schedule = std::vector<Wave>;

/// With this much room for partial results.
double tasks_of(const Graph& graph, const Subtree& subtree, double partial_elements);

/// In elements: for partial results, and for copies of a scatter's target.
struct SummingRoom {
  double partials;
  double copies;
};

/// Appends a subtree's wave, and for each sum that ends in a temporary, another that finishes it.
void add_wave(Subtree subtree, bool concurrent, SummingRoom room, const Setting& setting,
              Graph& graph, Schedule& schedule);

}  // namespace einloom::detail
