#pragma once

#include <string>
#include <string_view>

#include "einloom/detail/scanner.hpp"

namespace einloom::detail {

/// "line 2, column 5"
std::string to_text(const Spot& spot);

/// "'$' (U+0024)". Control characters get the number only.
std::string describe_next(const Scanner& text);

/// A remark for an error message if `text` holds a character that only looks like einsum syntax.
std::string look_alike_hint(std::string_view text);

}  // namespace einloom::detail
