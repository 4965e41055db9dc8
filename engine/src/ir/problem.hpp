#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/parser.hpp"
#include "einloom/options.hpp"

namespace einloom::detail {

/// An equation bound to layouts: ellipses are expanded, and every label has a size.
struct Problem {
  /// A label for each axis of each operand. An axis has its label's size, or size 1.
  std::vector<Labels> inputs;
  Labels output;
  std::vector<std::int64_t> sizes;

  /// Ellipsis axes are "...0", "...1" and so on.
  std::vector<std::string> names;

  /// What operands convert to before any arithmetic.
  DType compute_dtype;

  /// Row-major if the options leave the choice to the engine.
  Layout result;
};

/// Parses, and checks all that does not depend on data. Both engines start here.
Problem bind_problem(const Equation& equation, std::span<const Layout> operands,
                     const Options& options);

/// The layout of each operand.
std::vector<Layout> layouts_of(Operands operands);

/// `options` with `out` as the output. Throws if they already name another.
Options with_output(const Options& options, const Layout& out);

/// Throws unless the semiring, or stripping the exponent, suits the compute dtype and the operands.
void check_arithmetic(const Options& options, DType dtype, std::span<const Layout> operands);

}  // namespace einloom::detail
