#pragma once

#include <string>
#include <vector>

#include "runner/case.hpp"
#include "runner/engine.hpp"

namespace einloom::conformance {

struct Suite {
  std::vector<Case> cases;
  std::vector<Engine> engines;
};

/// Runs each case on each engine as a Catch2 section. Returns whether all passed.
bool run_with_catch(const Suite& suite, const std::vector<std::string>& catch_arguments);

}  // namespace einloom::conformance
