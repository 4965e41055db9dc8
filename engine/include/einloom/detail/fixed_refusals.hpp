#pragma once

// Turns the fault of a fixed-size einsum into one compile error. The compiler shows the template's
// arguments, so their names are part of the message.

#include "einloom/detail/fixed_binding.hpp"

namespace einloom::detail::fixed {

template <Mistake mistake, std::size_t position, char character>
constexpr auto refuse_equation() {
  using enum Mistake;
  static_assert(mistake != too_many_operands, "einloom: the equation has too many operands");
  static_assert(mistake != malformed_text, "einloom: the equation is not valid UTF-8");
  static_assert(mistake != invalid_character,
                "einloom: the equation has an invalid character; labels are letters");
  static_assert(mistake != lone_minus, "einloom: the equation has a '-' that is not part of '->'");
  static_assert(mistake != lone_dot, "einloom: the equation has a '.' that is not part of '...'");
  static_assert(mistake != second_ellipsis, "einloom: a term has a second ellipsis");
  static_assert(mistake != second_output, "einloom: a comma follows '->', but there is one output");
  static_assert(mistake != second_arrow, "einloom: '->' may appear once");
  static_assert(mistake != unknown_output_label, "einloom: an output label appears in no operand");
  static_assert(mistake != repeated_output_label, "einloom: an output label is repeated");
  return 0;
}

template <std::int64_t terms, std::int64_t operands>
constexpr auto refuse_operand_count() {
  static_assert(terms == operands, "einloom: the number of operands differs from the equation's");
  return 0;
}

template <std::size_t operand, std::int64_t labels, std::int64_t rank>
constexpr auto refuse_rank() {
  static_assert(labels == rank, "einloom: an operand's rank differs from its number of labels");
  return 0;
}

template <char label, std::int64_t size, std::size_t operand, std::int64_t size_in_operand>
constexpr auto refuse_sizes() {
  static_assert(size == size_in_operand, "einloom: a label has two different sizes");
  return 0;
}

template <std::int64_t size, std::size_t operand, std::int64_t size_in_operand>
constexpr auto refuse_ellipsis() {
  static_assert(size == size_in_operand, "einloom: an axis of '...' has two different sizes");
  return 0;
}

template <std::int64_t labels>
constexpr auto refuse_label_count() {
  static_assert(labels <= std::int64_t{max_labels}, "einloom: einsum<> takes at most 64 labels");
  return 0;
}

/// The compiler shows no other character as text.
constexpr char shown(char32_t character) {
  return character >= ' ' && character <= '~' ? static_cast<char>(character) : '?';
}

}  // namespace einloom::detail::fixed
