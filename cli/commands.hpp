#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "einloom/dtype.hpp"
#include "einloom/equation.hpp"

namespace einloom::cli {

/// What both commands are given.
struct Request {
  Equation equation;
  std::vector<std::string> operands;
  std::optional<std::size_t> memory_limit;
};

struct RunSettings {
  std::optional<std::string> output;
  bool use_reference = false;
  bool check = false;
  int threads = 0;
};

struct ExplainSettings {
  /// Of operands given as shapes.
  DType dtype = DType::float64;
  bool loops = false;
  bool dot = false;
};

/// False if the check was asked for and failed; nothing is then written.
bool run(const Request& request, const RunSettings& settings);

void explain(const Request& request, const ExplainSettings& settings);

}  // namespace einloom::cli
