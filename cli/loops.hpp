#pragma once

#include <span>
#include <string>

#include "ir/problem.hpp"

namespace einloom::cli {

/// A whole C++ program that evaluates the problem by its naive loop nest, in double.
std::string loop_program(const detail::Problem& problem, std::span<const Layout> operands);

/// The labels that are not in the output.
detail::Labels summed_labels(const detail::Problem& problem);

}  // namespace einloom::cli
