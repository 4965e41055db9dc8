#include <set>
#include <unordered_map>

#include "core/program/advice.hpp"
#include "core/program/expressions.hpp"

namespace einloom::detail {
namespace {

class ProgramParser {
 public:
  ProgramParser(std::string_view text, const GivenSizes& sizes) : text_(text), sizes_(sizes) {}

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
        if (!parsed_.first_formula && !parsed_.first_subscript) term.formula = {};
      }
    }
    // A tensor is looked up after its index arrays.
    std::ranges::sort(parsed_.inputs, {},
                      [&](int input) { return parsed_.values[input].spot.position; });
    check_given_sizes();
    return std::move(parsed_);
  }

 private:
  using Use = ExpressionParser::Use;

  void check_given_sizes() const {
    std::set<std::string_view> words;
    for (std::size_t value = 0; !sizes_.empty() && value < parsed_.values.size(); ++value)
      words.insert(parsed_.values[value].label_names.begin(),
                   parsed_.values[value].label_names.end());
    for (const auto& [word, size] : sizes_) {
      if (!words.contains(word))
        fail(ErrorKind::argument, "sizes names '", word, "', which is no label of the program");
      if (size < 0) fail(ErrorKind::argument, "sizes gives '", word, "' the size ", size);
    }
  }

  static bool gives_places(const WrittenValue& value) {
    if (value.terms.size() != 1 || value.scatter >= 0) return false;
    const Expression& root = value.terms[0].formula.back();
    return root.kind == Expression::Kind::reduction && root.reduction >= Reduction::argmin;
  }

  int add_value(std::string_view name, WrittenValue value) {
    parsed_.values.push_back(std::move(value));
    is_read_.push_back(false);
    return current_[name] = static_cast<int>(parsed_.values.size()) - 1;
  }

  /// The name's present value. One that has none becomes an input.
  int read(std::string_view name, std::size_t rank, const Spot& spot, Use use) {
    if (!current_.contains(name))
      parsed_.inputs.push_back(add_value(name, {std::string(name), rank, spot}));
    const int value = current_[name];
    WrittenValue& known = parsed_.values[value];
    if (known.rank != rank) {
      fail_at(ErrorKind::shape, spot, "'", name, "' has ", counted(rank, "label", "labels"),
              " here, but ", known.rank, " at ", to_text(known.spot),
              "; give it one label for each axis, wherever it stands");
    }
    if (use == Use::index && !known.terms.empty() && !gives_places(known)) {
      fail_at(ErrorKind::equation, spot, "'", name, "' is assigned at ", to_text(known.spot),
              ", but an index array must be an input, or an argmin or argmax alone");
    }
    (use == Use::index ? known.is_index : known.is_data) = true;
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
    ExpressionParser right(text_, parsed_, lookup, sizes_);
    const Spot spot = text_.spot();
    const std::string_view name = text_.word();
    if (name.empty()) text_.expected("a name to assign to");
    const Mention target = right.target(name, spot);
    const bool scatters = target.access >= 0;
    WrittenValue value{
        std::string(name),
        scatters ? right.accesses()[target.access].subscripts.size() : target.labels.size(), spot};
    value.target_labels = target.labels.size();
    value.scatter = target.access;
    text_.skip_lines();
    const Tokens before = text_;
    const std::string_view update = text_.accept_operator({"+", "-"});
    if (!text_.accept("=")) before.expected("'=', '+=' or '-='");
    value.is_update = !update.empty();
    if (scatters && !value.is_update) {
      const bool repeats = std::ranges::all_of(right.accesses()[target.access].subscripts,
                                               &WrittenSubscript::is_bare);
      fail_at(
          ErrorKind::equation, spot,
          repeats ? "a label is repeated in the target '" : "not every subscript of the target '",
          name, repeats ? "'" : "' is a label",
          ", so it writes only some places and needs '+=' or '-='");
    }
    if (value.is_update) {
      const Mention old{read(name, value.rank, spot, Use::data), target.labels};
      if (scatters) {
        right.accesses()[target.access].value = old.value;
      } else {
        value.terms.push_back(
            {false, {}, {{old, spot}}, spot, true, {{Expression::Kind::tensor, spot, old}}});
      }
    }
    for (WrittenTerm& term : right.terms(value.target_labels, update == "-"))
      count(value.terms.emplace_back(std::move(term)));
    value.accesses = std::move(right.accesses());
    text_.skip_blanks();
    if (!text_.accept(";") && !text_.at_line_end() && text_.next() != end_of_text)
      text_.expected_operator("the end of the statement");

    value.label_names = right.label_names();
    if (current_.contains(name) && parsed_.values[current_[name]].rank == value.rank)
      value.earlier = current_[name];
    if (value.earlier < 0) require_sizes(value);
    if (!current_.contains(name) || parsed_.values[current_[name]].terms.empty())
      first_assigned_.push_back(name);
    add_value(name, std::move(value));
  }

  void require_sizes(const WrittenValue& value) const {
    std::vector<bool> is_sized(value.label_names.size());
    for (const WrittenTerm& term : value.terms) {
      for (const auto& [factor, spot] : term.factors) {
        for (const Label label : factor.labels) is_sized[label] = true;
      }
    }
    for (std::size_t label = 0; label < value.rank; ++label) {
      if (is_sized[label] || sizes_.contains(value.label_names[label])) continue;
      fail_at(ErrorKind::equation, value.spot, "label '", value.label_names[label], "' of '",
              value.name, "' is in no term",
              std::ranges::all_of(value.terms, &WrittenTerm::is_plain) ? "" : "'s tensors",
              ", so it has no size",
              advice_on_unsized(value.label_names[label],
                                std::span(value.label_names).subspan(value.rank)));
    }
  }

  Tokens text_;
  const GivenSizes& sizes_;
  ParsedProgram parsed_;
  std::unordered_map<std::string_view, int> current_;
  std::vector<std::string_view> first_assigned_;
  std::vector<bool> is_read_;
  std::size_t terms_ = 0;
  std::size_t formula_parts_ = 0;
};

}  // namespace

ParsedProgram parse_program(std::string_view text, const GivenSizes& sizes) {
  if (text.size() > max_program_bytes) {
    fail(ErrorKind::limit, "the program has ", text.size(), " bytes, past the limit of ",
         max_program_bytes);
  }
  return ProgramParser(text, sizes).parse();
}

}  // namespace einloom::detail
