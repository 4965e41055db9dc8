#include "runner/retired.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <sstream>

namespace einloom::conformance {
namespace {

bool is_blank(char byte) { return static_cast<unsigned char>(byte) <= ' '; }

std::string without_comments(const std::string& program) {
  std::string text;
  bool is_comment = false;
  for (const char byte : program) {
    is_comment = byte == '#' || (is_comment && byte != '\n' && byte != '\r');
    if (!is_comment) text += byte;
  }
  return text;
}

/// Whether it has a sign that only formulas use.
bool has_formula(const std::string& program) {
  std::string text;
  for (const char byte : program) {
    if (!is_blank(byte) && (byte != '(' || !text.ends_with("conj"))) text += byte;
  }
  return std::ranges::any_of(
      std::array{"(", "/", "**", "<", ">", "==", "!="},
      [&](const char* sign) { return text.find(sign) != std::string::npos; });
}

/// Whether closed square brackets hold a number, an operator or more brackets, or repeat a label
/// before `+=` or `-=`.
bool has_subscript(const std::string& text) {
  for (std::size_t open = text.find('['); open != std::string::npos;) {
    const std::size_t close = text.find(']', open);
    if (close == std::string::npos) break;
    std::string inside = text.substr(open + 1, close - open - 1);
    if (inside.find_first_of("+-*[") != std::string::npos) return true;
    const std::size_t next = std::min(text.find_first_not_of(" \t\r\n", close + 1), text.size());
    const bool adds = text.compare(next, 2, "+=") == 0 || text.compare(next, 2, "-=") == 0;
    std::ranges::replace(inside, ',', ' ');
    std::istringstream words(inside);
    std::set<std::string> seen;
    for (std::string word; words >> word;) {
      if (('0' <= word[0] && word[0] <= '9') || (adds && !seen.insert(word).second)) return true;
    }
    open = text.find('[', close);
  }
  return false;
}

}  // namespace

void retire_lifted_refusals(Case& test, std::int64_t version) {
  if (std::get<ExpectedError>(test.expected).kind != ErrorKind::equation) return;
  const auto is_lifted = [&](const Spelling& spelling) {
    const auto* program = std::get_if<ProgramSpec>(&spelling);
    if (program == nullptr) return false;
    const std::string text = without_comments(program->text);
    return (version < 4 && has_formula(text)) || (version < 5 && has_subscript(text));
  };
  test.is_retired = std::ranges::all_of(test.equations, is_lifted);
  if (!test.is_retired) std::erase_if(test.equations, is_lifted);
}

}  // namespace einloom::conformance
