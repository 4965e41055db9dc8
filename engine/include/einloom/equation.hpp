#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace einloom {

/// Stands for `...` among integer labels.
inline constexpr std::int64_t ellipsis = INT64_MIN;

namespace detail {

/// How labels are spelled. All notations go through the one parser.
enum class Notation : std::uint8_t { letters, integers, names };

struct Spelling {
  std::string text;
  Notation notation = Notation::letters;
};

}  // namespace detail

/// An einsum equation. It is parsed, and its faults reported, by the call that uses it.
class Equation {
 public:
  using Labels = std::vector<std::int64_t>;

  /// UTF-8 text such as "ik,kj->ij".
  Equation(std::string text) : spelling_{std::move(text)} {}
  Equation(std::string_view text) : Equation(std::string(text)) {}
  Equation(const char* text) : spelling_{text != nullptr ? text : refuse_null()} {}

  /// Non-negative integer labels, a list for each operand; the output is implicit.
  static Equation from_labels(const std::vector<Labels>& inputs);

  /// `from_labels({{0, 1}, {1, 2}}, {0, 2})` is "ik,kj->ij".
  static Equation from_labels(const std::vector<Labels>& inputs, const Labels& output);

  /// For the library's own use.
  explicit Equation(detail::Spelling spelling) : spelling_(std::move(spelling)) {}
  friend const detail::Spelling& spelling_of(const Equation& equation) {
    return equation.spelling_;
  }

 private:
  [[noreturn]] static const char* refuse_null();

  detail::Spelling spelling_;
};

/// An equation whose labels are words: "batch query dim, batch key dim -> batch query key".
inline Equation named(std::string_view text) {
  return Equation(detail::Spelling{std::string(text), detail::Notation::names});
}

inline Equation named(const char* text) { return named(spelling_of(Equation(text)).text); }

}  // namespace einloom
