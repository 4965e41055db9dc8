#pragma once

#include <string>

namespace einloom::bench {

struct Command {
  std::string name;

  /// Whether it looks for a BLAS and writes an HTML report, unless it is told otherwise.
  bool reports_in_full = false;
};

/// Returns the exit status. The first argument is not read.
int run_command(const Command& command, int argc, char** argv);

}  // namespace einloom::bench
