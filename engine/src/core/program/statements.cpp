#include <unordered_map>

#include "core/program/expressions.hpp"

namespace einloom::detail {
namespace {

class ProgramParser {
 public:
  explicit ProgramParser(std::string_view text) : text_(text) {}

  ParsedProgram parse() && {
    while (true) {
      text_.skip_lines();
      if (text_.next() == end_of_text) break;
      if (!text_.accept(";")) statement();
    }
    if (first_assigned_.empty()) text_.refuse("the program has no statement");
    for (const std::string_view name : first_assigned_) {
      const int value = current_[name];
      parsed_.assigned.emplace(name, value);
      if (!is_read_[value]) parsed_.default_outputs.emplace_back(name);
    }
    for (WrittenValue& value : parsed_.values) {
      for (WrittenTerm& term : value.terms) {
        if (!parsed_.first_formula) term.formula = {};
      }
    }
    return std::move(parsed_);
  }

 private:
  int add_value(std::string_view name, WrittenValue value) {
    parsed_.values.push_back(std::move(value));
    is_read_.push_back(false);
    return current_[name] = static_cast<int>(parsed_.values.size()) - 1;
  }

  /// The name's present value. One that has none becomes an input.
  int read(std::string_view name, std::size_t rank, const Spot& spot) {
    if (!current_.contains(name))
      parsed_.inputs.push_back(add_value(name, {std::string(name), rank, spot}));
    const int value = current_[name];
    if (const WrittenValue& known = parsed_.values[value]; known.rank != rank) {
      fail_at(ErrorKind::shape, spot, "'", name, "' has ", counted(rank, "label", "labels"),
              " here, but ", known.rank, " at ", to_text(known.spot));
    }
    is_read_[value] = true;
    return value;
  }

  void count(const WrittenTerm& term) {
    if (++terms_ > max_program_terms) {
      fail_at(ErrorKind::limit, term.spot, "the program has more terms than the limit of ",
              max_program_terms);
    }
    if (term.is_plain) return;
    if (!parsed_.first_formula) parsed_.first_formula = term.spot;
    formula_parts_ += term.formula.size();
    if (formula_parts_ > max_formula_parts) {
      fail_at(ErrorKind::limit, term.spot,
              "the program's formulas have more operands and operators than the limit of ",
              max_formula_parts);
    }
  }

  void statement() {
    const ExpressionParser::Lookup lookup = std::bind_front(&ProgramParser::read, this);
    ExpressionParser right(text_, parsed_, lookup);
    const Spot spot = text_.spot();
    const std::string_view name = text_.word();
    if (name.empty()) text_.expected("a name to assign to");
    const Labels target = right.subscripts(name);
    if (target.size() > right.label_names().size())
      fail_at(ErrorKind::equation, spot, "a label is repeated in the target '", name, "'");

    WrittenValue value{std::string(name), target.size(), spot};
    text_.skip_lines();
    const Tokens before = text_;
    const std::string_view update = text_.accept_operator({"+", "-"});
    if (!text_.accept("=")) before.expected("'=', '+=' or '-='");
    if (!update.empty()) {
      const Mention old{read(name, target.size(), spot), target};
      value.terms.push_back(
          {false, {}, {{old, spot}}, spot, true, {{Expression::Kind::tensor, spot, old}}});
    }
    for (WrittenTerm& term : right.terms(target.size(), update == "-"))
      count(value.terms.emplace_back(std::move(term)));
    text_.skip_blanks();
    if (!text_.accept(";") && !text_.at_line_end() && text_.next() != end_of_text)
      text_.expected("an operator or the end of the statement");

    value.label_names = right.label_names();
    if (current_.contains(name) && parsed_.values[current_[name]].rank == value.rank)
      value.earlier = current_[name];
    if (value.earlier < 0) require_sizes(value);
    if (!current_.contains(name) || parsed_.values[current_[name]].terms.empty())
      first_assigned_.push_back(name);
    add_value(name, std::move(value));
  }

  static void require_sizes(const WrittenValue& value) {
    std::vector<bool> is_sized(value.label_names.size());
    for (const WrittenTerm& term : value.terms) {
      for (const auto& [factor, spot] : term.factors) {
        for (const Label label : factor.labels) is_sized[label] = true;
      }
    }
    for (std::size_t label = 0; label < value.rank; ++label) {
      if (is_sized[label]) continue;
      fail_at(ErrorKind::equation, value.spot, "label '", value.label_names[label], "' of '",
              value.name, "' is in no term",
              std::ranges::all_of(value.terms, &WrittenTerm::is_plain) ? "" : "'s tensors",
              ", so it has no size");
    }
  }

  Tokens text_;
  ParsedProgram parsed_;
  std::unordered_map<std::string_view, int> current_;
  std::vector<std::string_view> first_assigned_;
  std::vector<bool> is_read_;
  std::size_t terms_ = 0;
  std::size_t formula_parts_ = 0;
};

}  // namespace

ParsedProgram parse_program(std::string_view text) {
  if (text.size() > max_program_bytes) {
    fail(ErrorKind::limit, "the program has ", text.size(), " bytes, past the limit of ",
         max_program_bytes);
  }
  return ProgramParser(text).parse();
}

}  // namespace einloom::detail
