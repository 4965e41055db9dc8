#pragma once

#include <map>
#include <string>
#include <vector>

#include "einloom/layout.hpp"
#include "einloom/options.hpp"
#include "oracle/random.hpp"

namespace einloom::differential {

/// Both ends included.
struct IndexRange {
  std::int64_t least;
  std::int64_t most;
};

/// A few statements whose terms often share parts, small enough for the reference engine.
struct RandomProgram {
  RandomProgram() = default;

  /// With `has_signs` it subtracts, and with `has_halves` some numbers are 0.5.
  RandomProgram(oracle::Random& random, bool has_signs, bool has_halves);

  std::string text;

  /// The same, and for each name NAME its derivative along the inputs' NAME_t, as NAME_t.
  std::string tangent_text;

  std::map<std::string, Dims> inputs;
  std::map<std::string, Dims> assigned;

  /// The inputs that are index arrays, with the values that keep all their subscripts in range.
  std::map<std::string, IndexRange> index_ranges;

  /// The options that the text needs.
  std::map<std::string, std::int64_t> sizes;
  Semiring semiring = Semiring::sum_product;

  /// On inputs whose parts are -1, 0 or 1: no sum of any regrouping has a larger part than this, in
  /// units of its last place.
  double largest = 1;

  /// The most inputs that one product has, with each intermediate written out.
  int degree = 1;
};

}  // namespace einloom::differential
