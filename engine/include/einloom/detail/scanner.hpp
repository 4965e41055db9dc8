#pragma once

// Reads UTF-8 text a code point at a time: what the grammars of equations and programs share.

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

namespace einloom::detail {

inline constexpr char32_t end_of_text = 0xffffffff;

/// Stands for a byte that is not valid UTF-8. No grammar takes it, so reading ends there.
inline constexpr char32_t malformed_byte = 0xfffffffe;

struct CodePoint {
  char32_t value;
  std::size_t bytes;
};

/// The first code point of non-empty UTF-8 text, or nothing if it is malformed. Surrogates pass,
/// since label generators count straight through them.
constexpr std::optional<CodePoint> decode_first(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return CodePoint{lead, 1};
  const std::size_t bytes = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
  if (lead < 0xc0 || lead >= 0xf8 || text.size() < bytes) return std::nullopt;
  char32_t value = lead & (0x7fU >> bytes);
  for (const char next : text.substr(1, bytes - 1)) {
    if ((next & 0xc0) != 0x80) return std::nullopt;
    value = (value << 6) | (next & 0x3f);
  }
  constexpr std::array<char32_t, 3> lowest{0x80, 0x800, 0x10000};
  if (value < lowest[bytes - 2] || value > 0x10ffff) return std::nullopt;
  return CodePoint{value, bytes};
}

/// The einsum syntax that a character only looks like, such as "'-'", or nothing.
constexpr std::string_view looks_like(char32_t value) {
  struct LookAlikes {
    std::u32string_view characters;
    std::string_view meant;
  };
  constexpr std::array<LookAlikes, 8> look_alikes{{
      {U"\uFF0C\u3001\uFE50\uFE51\uFF64\u201A\u060C", "','"},
      {U"\u2192\u27F6\u21D2\u27F9\u21A6\u2794\u279C\u279D\u279E\u27A1\u2B62\uFFEB", "'->'"},
      {U"\u2026\u22EF\u2025", "'...'"},
      {U"\uFF0E\u3002\u2024", "'.'"},
      {U"\u2010\u2011\u2012\u2013\u2014\u2015\u2212\uFE63\uFF0D", "'-'"},
      {U"\uFF1E\u203A\uFE65\u3009\u27E9", "'>'"},
      {U"\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200A\u202F\u205F\u3000", "a space"},
      {U"\u200B\u200C\u200D\u200E\u200F\u2060\uFEFF", "nothing at all"},
  }};
  for (const LookAlikes& group : look_alikes) {
    for (const char32_t character : group.characters) {
      if (character == value) return group.meant;
    }
  }
  return {};
}

/// A place in a text. `position` counts code points from 0, and the others count from 1.
struct Spot {
  std::size_t position = 0;
  int line = 1;
  int column = 1;
};

class Scanner {
 public:
  /// In a program, a look-alike of its syntax is no letter.
  constexpr Scanner(std::string_view text, bool is_program) : rest_(text), is_program_(is_program) {
    decode();
  }

  constexpr char32_t next() const { return next_.value; }
  constexpr std::string_view next_spelling() const { return rest_.substr(0, next_.bytes); }
  constexpr const Spot& spot() const { return spot_; }
  constexpr std::string_view rest() const { return rest_; }

  constexpr bool at_blank() const { return next() == ' ' || next() == '\t' || next() == 0xa0; }
  constexpr bool at_line_end() const { return next() == '\r' || next() == '\n'; }
  constexpr bool at_digit() const { return next() >= '0' && next() <= '9'; }
  constexpr bool at_word() const { return at_letter() || next() == '_'; }

  constexpr bool at_letter() const {
    if (next() < 0xc0) return (next() >= 'a' && next() <= 'z') || (next() >= 'A' && next() <= 'Z');
    return next() < malformed_byte && (!is_program_ || looks_like(next()).empty());
  }

  constexpr void advance() {
    const bool ends_line = at_line_end() && !rest_.starts_with("\r\n");
    spot_ = {spot_.position + 1, spot_.line + (ends_line ? 1 : 0),
             ends_line ? 1 : spot_.column + 1};
    rest_.remove_prefix(next_.bytes);
    decode();
  }

  /// All that has been read since `rest` gave this.
  constexpr std::string_view since(std::string_view start) const {
    return start.substr(0, start.size() - rest_.size());
  }

  /// Empty if something else comes next.
  constexpr std::string_view word() {
    const std::string_view start = rest_;
    if (!at_word()) return {};
    while (at_word() || at_digit()) advance();
    return since(start);
  }

 private:
  constexpr void decode() {
    next_ = rest_.empty() ? CodePoint{end_of_text, 0}
                          : decode_first(rest_).value_or(CodePoint{malformed_byte, 1});
  }

  std::string_view rest_;
  bool is_program_;
  CodePoint next_{};
  Spot spot_;
};

}  // namespace einloom::detail
