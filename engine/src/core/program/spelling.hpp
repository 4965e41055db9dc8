#pragma once

// How operators and reductions are written.

#include <array>
#include <optional>
#include <string_view>

#include "core/operators.hpp"

namespace einloom::detail {

/// In the order of the enumerations.
inline constexpr std::array<std::string_view, op_count> op_names{
    "",        "index",   "",      "",          "-",     "exp", "log",  "log1p", "expm1",
    "sqrt",    "tanh",    "erf",   "sin",       "cos",   "abs", "conj", "real",  "imag",
    "+",       "-",       "*",     "/",         "**",    "<",   "<=",   "==",    "!=",
    "maximum", "minimum", "scale", "logaddexp", "where", "mark"};
inline constexpr std::array<std::string_view, 6> reduction_names{"sum",       "max",    "min",
                                                                 "logsumexp", "argmin", "argmax"};

constexpr std::string_view name_of(Op op) { return op_names[static_cast<std::size_t>(op)]; }
constexpr std::string_view name_of(Reduction reduction) {
  return reduction_names[static_cast<std::size_t>(reduction)];
}

/// Those that a program may call by name.
constexpr bool is_function(Op op) {
  return (op >= Op::exp && op <= Op::imag) || op == Op::maximum || op == Op::minimum ||
         op == Op::where;
}

constexpr std::optional<Op> function_named(std::string_view name) {
  for (int index = 0; index < op_count; ++index) {
    if (const auto op = static_cast<Op>(index); is_function(op) && name_of(op) == name) return op;
  }
  return std::nullopt;
}

}  // namespace einloom::detail
