#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "einloom/detail/parser.hpp"
#include "einloom/error.hpp"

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

/// Adds to the message if the text only looks like einsum's, or reads as if meant in another
/// notation. Such a text often parses, and fails once it meets the shapes.
Error with_advice(const Error& error, const Equation& equation);

}  // namespace einloom::detail
