#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "einloom/detail/parser.hpp"

namespace einloom::detail {

inline constexpr std::size_t max_equation_bytes = std::size_t{1} << 20;

struct ParsedEquation {
  std::vector<Term> inputs;

  /// Spelled out even if the equation leaves it implicit.
  Term output;

  /// Each label as it was written.
  std::vector<std::string> names;
};

/// By the one parser. Throws for every fault that shows without shapes.
ParsedEquation parse(const Equation& equation);

}  // namespace einloom::detail
