#pragma once

// The forms of statements with subscripts, before there are tensors or sizes.

#include <string>
#include <vector>

#include "oracle/random.hpp"

namespace einloom::differential {

/// One subscript. Labels are letters: e counts entries; f and d run along rows; x and y along
/// images, and r and s along their windows; a, b, i and j are short; p and q are places.
struct AxisPattern {
  /// Whether it is the one label in `shifted`, alone.
  bool is_bare = false;

  /// Whether it has an index array, over the labels in `indexed`.
  bool has_array = false;

  std::string indexed = {};
  std::string shifted = {};
};

using TensorPattern = std::vector<AxisPattern>;

struct StatementPattern {
  TensorPattern target;
  std::vector<TensorPattern> factors;
};

AxisPattern bare_axis(char label);

/// Each once, in alphabetical order.
std::string labels_of(const TensorPattern& tensor);
std::string labels_of(const std::vector<TensorPattern>& tensors);

/// Mostly a kernel from practice, perhaps with a change or two.
StatementPattern random_statement(oracle::Random& random);

/// One that has all these labels, and no others.
TensorPattern random_tensor(const std::string& labels, oracle::Random& random);

std::string some_of(const std::string& labels, double chance, oracle::Random& random);

}  // namespace einloom::differential
