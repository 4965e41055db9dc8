#include "core/program/tokens.hpp"

#include <charconv>

#include "core/geometry.hpp"
#include "core/program/advice.hpp"

namespace einloom::detail {

Tokens::Tokens(std::string_view text) : Scanner(text, true) {
  Scanner ahead = *this;
  while (ahead.next() < malformed_byte) ahead.advance();
  if (ahead.next() == end_of_text) return;
  throw Error(ErrorKind::equation,
              concat("the byte at ", to_text(ahead.spot()), " is not valid UTF-8"),
              ahead.spot().position);
}

void Tokens::expected(std::string_view wanted, std::string advice) const {
  Tokens ahead = *this;
  ahead.skip_blanks();
  const char32_t found = ahead.next();
  if (ahead.rest().starts_with("...")) ahead.refuse("a program has no ellipsis: name each axis");
  const std::string_view word = Tokens(ahead).word();
  const std::string_view meant = looks_like(found);
  if (advice.empty()) advice = advice_on_token(word.empty() ? ahead.rest() : word);
  ahead.refuse("expected ", wanted, ", but found ",
               found == end_of_text          ? "the end of the program"
               : ahead.at_line_end()         ? "the end of the line"
               : !word.empty()               ? concat("'", word, "'")
               : found > ' ' && found < 0x7f ? concat("'", ahead.next_spelling(), "'")
                                             : describe_next(ahead),
               meant.empty() ? advice : concat(", which only looks like ", meant));
}

void Tokens::expected_operator(std::string_view or_else) const {
  Tokens ahead = *this;
  ahead.skip_blanks();
  const std::string_view word = ahead.word();
  const bool is_factor = word.empty() ? ahead.at_digit() || ahead.next() == '('
                                      : ahead.next() == '[' || advice_on_token(word).empty();
  expected(concat("an operator or ", or_else), is_factor ? "; a product needs its '*'" : "");
}

void Tokens::expected_labels(std::string_view name, bool is_label) const {
  expected(concat("'[' after '", name, "'"), advice_on_bare_name(name, rest(), is_label));
}

void Tokens::skip_blanks() {
  constexpr char32_t byte_order_mark = 0xfeff;  // Files that were joined may have one anywhere.
  while (at_blank() || next() == byte_order_mark) advance();
  if (next() != '#') return;
  while (!at_line_end() && next() != end_of_text) advance();
}

void Tokens::skip_lines() {
  for (skip_blanks(); at_line_end(); skip_blanks()) advance();
}

bool Tokens::accept(std::string_view wanted) {
  Tokens ahead = *this;
  ahead.skip_blanks();
  if (!ahead.rest().starts_with(wanted)) return false;
  for (std::size_t count = 0; count < wanted.size(); ++count) ahead.advance();
  *this = ahead;
  return true;
}

std::string_view Tokens::accept_operator(std::initializer_list<std::string_view> operators) {
  Tokens ahead = *this;
  ahead.skip_lines();
  for (const std::string_view wanted : operators) {
    if (!ahead.accept(wanted)) continue;
    *this = ahead;
    return wanted;
  }
  return {};
}

ScalarValue Tokens::number() {
  const std::string_view before = rest();
  double real = 0;
  const char* const start = std::to_address(before.begin());
  const auto [end, fault] = std::from_chars(start, start + before.size(), real);
  if (fault == std::errc::invalid_argument) expected("a tensor or a number");
  const std::string_view spelling(start, end);
  if (fault != std::errc()) refuse("the number ", spelling.substr(0, 40), " is out of range");
  while (since(before).size() < spelling.size()) advance();
  if (Tokens ahead = *this; ahead.word() == "j") {
    *this = ahead;
    return {{0, real}, std::nullopt};
  }
  std::uint64_t integer = 0;
  const auto whole = std::from_chars(start, end, integer);
  if (whole.ptr == end && whole.ec == std::errc()) return {real, integer};
  return {real, std::nullopt};
}

std::optional<std::vector<std::string_view>> Tokens::accept_reduced_labels() {
  Tokens ahead = *this;
  std::vector<std::string_view> words;
  for (ahead.skip_lines(); !ahead.accept("]"); ahead.skip_lines()) {
    if (!words.empty()) ahead.accept(",");
    ahead.skip_lines();
    if (words.emplace_back(ahead.word()).empty() || words.size() > max_rank) return std::nullopt;
  }
  if (!ahead.accept("(")) return std::nullopt;
  *this = ahead;
  return words;
}

}  // namespace einloom::detail
