#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "einloom/equation.hpp"

namespace einloom::detail {

inline constexpr std::size_t max_operands = 100'000;
inline constexpr std::size_t max_equation_bytes = std::size_t{1} << 20;

/// Labels are numbered from 0 in order of first appearance.
using Label = int;
using Labels = std::vector<Label>;

struct Term {
  Labels labels;

  /// The number of labels before the `...`, if there is one.
  std::optional<std::size_t> ellipsis;
};

struct ParsedEquation {
  std::vector<Term> inputs;

  /// Spelled out even if the equation leaves it implicit.
  Term output;

  /// Each label as it was written.
  std::vector<std::string> names;
};

/// The one parser. Throws for every fault that shows without shapes.
ParsedEquation parse(const Equation& equation);

}  // namespace einloom::detail
