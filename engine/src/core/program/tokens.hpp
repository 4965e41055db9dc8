#pragma once

// The words, numbers and signs of a program, and what may lie between them.

#include <initializer_list>

#include "core/program/parsed.hpp"

namespace einloom::detail {

class Tokens : public Scanner {
 public:
  /// Throws unless the text is UTF-8.
  explicit Tokens(std::string_view text);

  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    fail_at(ErrorKind::equation, spot(), parts...);
  }

  /// Ends with `advice`, or else with what it knows of the token that it found.
  [[noreturn]] void expected(std::string_view wanted, std::string advice = {}) const;

  /// After an operand: a word or a number there most likely lacks its '*'.
  [[noreturn]] void expected_operator(std::string_view or_else) const;

  [[noreturn]] void expected_labels(std::string_view name, bool is_label) const;

  /// To the line's end at most.
  void skip_blanks();
  void skip_lines();

  /// If it comes next on this line. Otherwise nothing is read, not even blanks.
  bool accept(std::string_view wanted);

  /// The first of these that comes next on this line or starts a later one, or else nothing.
  std::string_view accept_operator(std::initializer_list<std::string_view> operators);

  bool at_number() const { return at_digit() || next() == '.'; }

  /// It has an `integer` if it is digits alone.
  ScalarValue number();

  /// After a '[': the words up to "](", if nothing else comes first.
  std::optional<std::vector<std::string_view>> accept_reduced_labels();
};

}  // namespace einloom::detail
