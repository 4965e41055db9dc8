#pragma once

// The message for a label that a formula has, but that nothing says where to sum.

#include <span>
#include <string>
#include <string_view>

namespace einloom::detail {

/// On one line, and with no comments. A long text keeps its start, up to a whole character.
std::string shown(std::string_view text);

/// All three are views of the program's text: the term, the tensors in it that have the label, and
/// the products and sums inside any term.
std::string both_readings(std::string_view label, std::string_view term,
                          std::span<const std::string_view> uses,
                          std::span<const std::string_view> inner);

}  // namespace einloom::detail
