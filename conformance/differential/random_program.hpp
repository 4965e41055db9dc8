#pragma once

#include <map>
#include <string>
#include <vector>

#include "einloom/layout.hpp"
#include "oracle/random.hpp"

namespace einloom::differential {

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

  /// On inputs whose parts are -1, 0 or 1: no sum of any regrouping has a larger part than this, in
  /// units of its last place.
  double largest = 1;

  /// The most inputs that one product has, with each intermediate written out.
  int degree = 1;
};

}  // namespace einloom::differential
