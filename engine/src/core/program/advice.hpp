#pragma once

// What to write in place of the habits of NumPy, C++ and Fortran. Each is the end of an error
// message, from its "; " on, or is empty.

#include <span>
#include <string>
#include <string_view>

namespace einloom::detail {

/// For an unexpected word, or else the text from an unexpected sign on.
std::string advice_on_token(std::string_view token);

/// For a call of a function or a reduction that programs lack, with the labels that it was given.
/// It makes up no label, since a user who copied one would sum over the wrong axis.
std::string advice_on_function(std::string_view name, std::span<const std::string_view> labels);

/// For a name that no '[' follows. `rest` is the text after it.
std::string advice_on_bare_name(std::string_view name, std::string_view rest, bool is_label);

/// For the character that stands where a subscript should start.
std::string advice_on_subscript(char32_t next);

/// For a target's label that no term has. `summed` are the statement's labels that the target
/// lacks.
std::string advice_on_unsized(std::string_view label, std::span<const std::string> summed);

}  // namespace einloom::detail
