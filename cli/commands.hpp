#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "einloom/dtype.hpp"
#include "einloom/equation.hpp"
#include "einloom/options.hpp"

namespace einloom::cli {

/// What both commands are given.
struct Request {
  Equation equation;
  std::vector<std::string> operands;
  std::optional<std::size_t> memory_limit;
  std::map<std::string, std::int64_t> sizes = {};  ///< Of a program's labels.
};

struct RunSettings {
  std::vector<std::string> outputs;
  bool use_reference = false;
  bool check = false;
  int threads = 0;
  Semiring semiring = Semiring::sum_product;
  bool strips_exponent = false;
};

struct ExplainSettings {
  /// Of operands given as shapes.
  DType dtype = DType::float64;
  Semiring semiring = Semiring::sum_product;
  bool loops = false;
  bool dot = false;
  std::vector<std::string> outputs;  ///< Of a program.
};

/// False if the check was asked for and failed; nothing is then written.
bool run(const Request& request, const RunSettings& settings);

void explain(const Request& request, const ExplainSettings& settings);

/// Whether the first argument is a program's file, and not the request's equation.
bool names_program(const std::string& first, const Request& request);
std::string read_program(const std::string& path);

/// As above. The request's equation is not used.
bool run_program(const std::string& text, const Request& request, const RunSettings& settings);
void explain_program(const std::string& text, const Request& request,
                     const ExplainSettings& settings);

}  // namespace einloom::cli
