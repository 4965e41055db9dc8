#include "core/parser.hpp"

#include <algorithm>
#include <array>
#include <string_view>
#include <unordered_map>

#include "core/text.hpp"
#include "core/unicode.hpp"

namespace einloom::detail {
namespace {

constexpr char32_t end_of_text = 0xffffffff;

bool is_blank(char32_t c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n' || c == 0xa0; }

bool is_letter(char32_t c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= 0xc0 && c != end_of_text);
}

bool is_digit(char32_t c) { return c >= '0' && c <= '9'; }

bool starts_name(char32_t c) { return is_letter(c) || c == '_'; }

class Parser {
 public:
  explicit Parser(const Spelling& spelling) : rest_(spelling.text), notation_(spelling.notation) {
    one_byte_labels_.fill(unseen);
    decode();
  }

  ParsedEquation parse() && {
    parsed_.names.reserve(16);
    uses_.reserve(16);
    parsed_.inputs.reserve(4);
    do {
      if (parsed_.inputs.size() == max_operands) refuse_operand_count();
      parsed_.inputs.push_back(term(false));
    } while (accept(','));

    const std::size_t arrow = position_;
    if (accept('-')) {
      if (!accept('>')) refuse(arrow, "'-' at position ", arrow, " is not part of '->'");
      parsed_.output = term(true);
      if (next_.value == ',') refuse_here("a comma", " follows '->', but there is one output");
      if (next_.value == '-') refuse_here("'-'", " follows '->', which may appear once");
    } else {
      parsed_.output = implicit_output();
    }
    if (next_.value != end_of_text) {
      refuse_here(
          "invalid character " + describe_character(rest_.substr(0, next_.bytes), next_.value),
          notation_ == Notation::names
              ? "; a name is a letter or '_', then any letters, digits and '_'"
              : "; labels are letters, or code points from U+00C0 up");
    }
    return std::move(parsed_);
  }

 private:
  static constexpr Label unseen = -1;
  static constexpr int used_in_output = -1;

  template <class... Parts>
  [[noreturn]] static void refuse(std::size_t position, const Parts&... parts) {
    throw Error(ErrorKind::equation, concat(parts...), position);
  }

  [[noreturn]] void refuse_here(std::string_view subject, std::string_view fault) const {
    refuse(position_, subject, " at position ", position_, fault);
  }

  [[noreturn]] void refuse_operand_count() const {
    const auto commas = static_cast<std::size_t>(std::count(rest_.begin(), rest_.end(), ','));
    fail(ErrorKind::limit, "the equation has ", max_operands + 1 + commas,
         " operands, past the limit of ", max_operands);
  }

  void decode() {
    const std::optional<CodePoint> point =
        rest_.empty() ? CodePoint{end_of_text, 0} : decode_first(rest_);
    if (!point) refuse_here("the byte", " is not valid UTF-8");
    next_ = *point;
  }

  void advance() {
    rest_.remove_prefix(next_.bytes);
    ++position_;
    decode();
  }

  void skip_blanks() {
    while (is_blank(next_.value)) advance();
  }

  bool accept(char32_t wanted) {
    skip_blanks();
    if (next_.value != wanted) return false;
    advance();
    return true;
  }

  /// The next label's spelling; empty if something else comes next.
  std::string_view name() {
    const std::string_view start = rest_;
    if (notation_ == Notation::integers) {
      while (is_digit(next_.value)) advance();
    } else if (notation_ == Notation::names) {
      if (!starts_name(next_.value)) return {};
      while (starts_name(next_.value) || is_digit(next_.value)) advance();
    } else if (is_letter(next_.value)) {
      advance();
    }
    return start.substr(0, start.size() - rest_.size());
  }

  Label label_named(std::string_view spelling) {
    Label& label = spelling.size() == 1
                       ? one_byte_labels_[static_cast<unsigned char>(spelling[0])]
                       : longer_labels_.try_emplace(spelling, unseen).first->second;
    if (label == unseen) {
      label = static_cast<Label>(uses_.size());
      uses_.push_back(0);
      parsed_.names.emplace_back(spelling);
    }
    return label;
  }

  void use_in_output(Label label, std::size_t position) {
    if (uses_[label] <= 0) {
      refuse(position, "output label '", parsed_.names[label], "' at position ", position,
             uses_[label] == 0 ? " appears in no operand" : " is repeated");
    }
    uses_[label] = used_in_output;
  }

  Term term(bool is_output) {
    Term term;
    term.labels.reserve(8);
    while (true) {
      skip_blanks();
      const std::size_t start = position_;
      if (accept('.')) {
        for (int dot = 1; dot < 3; ++dot) {
          if (!accept('.')) refuse(start, "'.' at position ", start, " is not part of '...'");
        }
        if (term.ellipsis) refuse(start, "a second ellipsis in one term at position ", start);
        term.ellipsis = term.labels.size();
        continue;
      }
      const std::string_view spelling = name();
      if (spelling.empty()) return term;
      const Label label = label_named(spelling);
      if (is_output) {
        use_in_output(label, start);
      } else {
        ++uses_[label];
      }
      term.labels.push_back(label);
    }
  }

  Term implicit_output() const {
    Term output{{}, 0};
    for (Label label = 0; label < std::ssize(uses_); ++label) {
      if (uses_[label] == 1) output.labels.push_back(label);
    }
    // UTF-8 sorts as its code points do, and numbers sort by their length first.
    const auto key = [&](Label label) {
      const std::string_view spelling = parsed_.names[label];
      return std::pair(notation_ == Notation::integers ? spelling.size() : 0, spelling);
    };
    std::sort(output.labels.begin(), output.labels.end(),
              [&](Label left, Label right) { return key(left) < key(right); });
    return output;
  }

  std::string_view rest_;
  Notation notation_;
  CodePoint next_{};
  std::size_t position_ = 0;
  std::array<Label, 128> one_byte_labels_{};
  std::unordered_map<std::string_view, Label> longer_labels_;
  std::vector<int> uses_;
  ParsedEquation parsed_;
};

}  // namespace

ParsedEquation parse(const Equation& equation) {
  const Spelling& spelling = spelling_of(equation);
  if (spelling.notation != Notation::integers && spelling.text.size() > max_equation_bytes) {
    fail(ErrorKind::limit, "the equation has ", spelling.text.size(), " bytes, past the limit of ",
         max_equation_bytes);
  }
  return Parser(spelling).parse();
}

}  // namespace einloom::detail
