#pragma once

#include <string>

#include "einloom/detail/scanner.hpp"

namespace einloom::detail {

/// "line 2, column 5"
std::string to_text(const Spot& spot);

/// "'$' (U+0024)". Control characters get the number only.
std::string describe_next(const Scanner& text);

}  // namespace einloom::detail
