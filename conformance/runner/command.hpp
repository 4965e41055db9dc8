#pragma once

// The command line that `einloom check` and `einloom-conformance` share.

#include <functional>
#include <string>
#include <vector>

#include "runner/case.hpp"
#include "runner/engine.hpp"

namespace einloom::conformance {

struct Suite {
  std::vector<Case> cases;
  std::vector<Engine> engines;
};

struct Command {
  std::string name;

  /// If given: the files to run when none is named.
  std::function<std::vector<std::string>()> own_files = {};

  /// If given, it runs the suite with the words after "--", and says whether all passed.
  std::function<bool(const Suite&, const std::vector<std::string>&)> run_with_catch = {};
};

/// Returns the exit status.
int run_command(const Command& command, const std::vector<std::string>& words);

}  // namespace einloom::conformance
