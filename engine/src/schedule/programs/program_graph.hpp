#pragma once

// From formulas whose every product is one step to their graph.

#include <span>
#include <string>

#include "ir/formulas.hpp"
#include "schedule/graph.hpp"

namespace einloom::detail {

/// What is known of the memory that an output goes to.
struct Destination {
  /// Whether terms can be added up in it, and read back, with no rounding between.
  bool accumulates;

  /// The input that lies in this very memory, or -1.
  int holds_input = -1;

  /// Whether a stretch of its memory holds nothing else, so that threads can have copies of one.
  bool is_dense = true;
};

struct ProgramGraph {
  /// Its operands are the inputs, the number 1 and the counters. An input that is not read has no
  /// labels.
  Graph graph;

  /// By stored tensor, as far as they have any.
  std::vector<std::string> names;

  /// By label. Empty for one that the program has no word for.
  std::vector<std::string> label_names;
};

ProgramGraph graph_of(Formulas formulas, int input_count,
                      std::span<const Destination> destinations);

}  // namespace einloom::detail
