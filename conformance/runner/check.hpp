#pragma once

#include <string>
#include <vector>

#include "runner/case.hpp"
#include "runner/engine.hpp"

namespace einloom::conformance {

struct Verdict {
  /// Each names the file, the line, the case, the equation and the engine.
  std::vector<std::string> failures;

  /// What the engine gave for the first spelling: "int64 (3) 0 4 8".
  std::string summary;
};

inline bool applies(const Case& test, const Engine& engine) {
  const bool is_for_fast_engine =
      test.fast_only || std::holds_alternative<AsTheReference>(test.expected);
  return !test.is_retired && !(is_for_fast_engine && engine.naive);
}

/// Runs every spelling of the case by every route of the engine.
Verdict check(const Case& test, const Engine& engine);

/// The equation on one line, cut short if it is long.
std::string to_text(const Spelling& spelling);

}  // namespace einloom::conformance
