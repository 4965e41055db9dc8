#include "core/program/expressions.hpp"

#include <algorithm>
#include <set>

#include "core/program/advice.hpp"
#include "core/program/spelling.hpp"

namespace einloom::detail {
namespace {

using Kind = Expression::Kind;

ScalarValue negated(ScalarValue number) {
  if (number.integer > std::uint64_t{1} << 63) number.integer.reset();
  if (number.integer) number.integer = -*number.integer;
  const auto [real, imag] = std::pair(number.number.real(), number.number.imag());
  return {imag == 0 ? std::complex(-real) : std::complex(0.0, -imag), number.integer};
}

[[noreturn]] void refuse_function(std::string_view name, const Spot& spot) {
  if (std::ranges::count(reduction_names, name) > 0) {
    fail_at(ErrorKind::equation, spot, name, " needs the labels that it runs over, as in ", name,
            "[i](x[i]) if that is i",
            name == "max" || name == "min" ? concat("; of two values, write ", name, "imum(a, b)")
                                           : "");
  }
  std::string known;
  for (int index = 0; index < op_count; ++index) {
    if (const auto op = static_cast<Op>(index); is_function(op)) known += concat(name_of(op), ", ");
  }
  fail_at(ErrorKind::equation, spot, "there is no function '", name, "'",
          advice_on_function(name, {}), ". There are ", known,
          "index and size, and a tensor's labels go in square brackets");
}

}  // namespace

Label ExpressionParser::label_of(std::string_view word) {
  const auto [found, is_new] = labels_.try_emplace(word, static_cast<Label>(label_names_.size()));
  if (is_new) {
    label_names_.emplace_back(word);
    is_reduced_.push_back(false);
  }
  return found->second;
}

int ExpressionParser::add(Expression part, std::string_view source) {
  parts_.push_back(std::move(part));
  sources_.push_back(source);
  return static_cast<int>(parts_.size()) - 1;
}

int ExpressionParser::operation(Op op, const Spot& spot, std::array<int, 3> arguments) {
  return add({.kind = Kind::operation, .spot = spot, .op = op, .arguments = arguments});
}

void ExpressionParser::note_floats(std::string_view what, const Spot& spot) {
  if (!program_.needs_floats) program_.needs_floats.emplace(what, spot);
}

int ExpressionParser::parenthesised() {
  const int inside = comparison();
  text_.skip_lines();
  if (!text_.accept(")")) text_.expected_operator("')'");
  return inside;
}

int ExpressionParser::call(std::string_view name, const Spot& spot) {
  if (name == "index" || name == "size") {
    text_.skip_lines();
    const std::string_view word = text_.word();
    text_.skip_lines();
    if (word.empty() || !text_.accept(")"))
      text_.expected(concat("one label, as in ", name, "(i)"));
    return add({name == "index" ? Kind::index : Kind::size, spot, {-1, {label_of(word)}}});
  }
  const std::optional<Op> op = function_named(name);
  if (!op) refuse_function(name, spot);
  std::array arguments{-1, -1, -1};
  for (int place = 0; place < arity_of(*op); ++place) {
    arguments[place] = comparison();
    text_.skip_lines();
    const bool is_last = place + 1 == arity_of(*op);
    if (text_.accept(is_last ? ")" : ",")) continue;
    text_.expected(concat(is_last ? "')'" : "','", ", since ", name, " takes ",
                          counted(arity_of(*op), "argument", "arguments")));
  }
  if (is_analytic(*op)) note_floats(name_of(*op), spot);
  return operation(*op, spot, arguments);
}

int ExpressionParser::reduction(std::string_view name, const std::vector<std::string_view>& words,
                                const Spot& spot) {
  const auto* const found = std::ranges::find(reduction_names, name);
  if (found == reduction_names.end()) {
    const std::string advice = advice_on_function(name, words);
    fail_at(ErrorKind::equation, spot, "there is no reduction '", name, "'", advice,
            ". There are sum, max, min, logsumexp, argmin and argmax",
            advice.empty() ? ", and a product needs its '*'" : "");
  }
  const auto kind = static_cast<Reduction>(found - reduction_names.begin());
  if (words.empty() || (kind >= Reduction::argmin && words.size() > 1)) {
    fail_at(ErrorKind::equation, spot, name, " takes ",
            kind >= Reduction::argmin ? "one label" : "at least one label", ", not ", words.size());
  }
  if (kind == Reduction::logsumexp) note_floats(*found, spot);

  std::vector<decltype(labels_)::node_type> hidden;
  Labels own;
  for (const std::string_view word : words) {
    if (std::ranges::count(words, word) > 1)
      fail_at(ErrorKind::equation, spot, "label '", word, "' is repeated in ", name, "[...]");
    hidden.push_back(labels_.extract(word));
    is_reduced_[own.emplace_back(label_of(word))] = true;
  }
  const auto first = std::ssize(parts_);
  const int inside = parenthesised();
  for (const Label label : own) {
    const auto has_it = [&](const Expression& part) {
      return part.kind == Kind::tensor && std::ranges::count(part.mention.labels, label) > 0;
    };
    if (std::none_of(parts_.begin() + first, parts_.end(), has_it) &&
        !sizes_.contains(label_names_[label])) {
      fail_at(ErrorKind::equation, spot, "label '", label_names_[label],
              "' is in no tensor inside ", name, "[...], so it has no size");
    }
  }
  for (const std::string_view word : words) labels_.erase(word);
  for (auto& entry : hidden) labels_.insert(std::move(entry));
  return add({.kind = Kind::reduction,
              .spot = spot,
              .mention = {-1, std::move(own)},
              .reduction = kind,
              .arguments = {inside, -1, -1}});
}

int ExpressionParser::operand() {
  const Spot spot = text_.spot();
  const std::string_view start = text_.rest();
  if (text_.at_number()) {
    const ScalarValue number = text_.number();
    program_.is_complex = program_.is_complex || text_.since(start).ends_with('j');
    return add({.kind = Kind::number, .spot = spot, .number = number});
  }
  if (text_.accept("(")) return parenthesised();
  const std::string_view name = text_.word();
  if (name.empty()) text_.expected("a tensor or a number");
  if (text_.accept("(")) {
    const int called = call(name, spot);
    sources_[called] = text_.since(start);
    return called;
  }
  if (!text_.accept("[")) {
    if (name != "inf") text_.expected_labels(name, labels_.contains(name));
    const double infinity = std::numeric_limits<double>::infinity();
    return add({.kind = Kind::number, .spot = spot, .number = {infinity, std::nullopt}});
  }
  if (const auto words = text_.accept_reduced_labels()) return reduction(name, *words, spot);
  Mention mention = tensor(name, spot);
  if (text_.accept("("))
    fail_at(ErrorKind::equation, spot,
            "a reduction takes labels alone, and a product needs its '*'");
  return add({Kind::tensor, spot, std::move(mention)}, text_.since(start));
}

/// `part` is an operand that stands in no parentheses of its own.
void ExpressionParser::note_plain(int part, Factors& factors) const {
  const Expression& factor = parts_[part];
  const bool is_conjugate = factor.op == Op::conj && parts_[part - 1].kind == Kind::tensor;
  if (is_conjugate || factor.kind == Kind::tensor ||
      (factor.kind == Kind::number && factor.number.number.imag() == 0)) {
    factors.plain.push_back(part);
  } else {
    factors.are_all = false;
  }
}

/// It adds itself to the `factors`, unless those are null.
int ExpressionParser::signed_power(Factors* factors) {
  if (depth_++ > max_nesting)
    fail_at(ErrorKind::limit, text_.spot(), "the formula is nested past the limit of ",
            max_nesting);
  text_.skip_lines();
  const Spot spot = text_.spot();
  int made = -1;
  if (const std::string_view sign = text_.accept_operator({"+", "-"}); !sign.empty()) {
    made = signed_power(factors);
    if (sign == "-") made = operation(Op::negate, spot, {made, -1, -1});
    if (sign == "-" && factors != nullptr) factors->is_negated = !factors->is_negated;
  } else {
    const bool is_bare = text_.next() != '(';
    made = operand();
    const Spot at = text_.spot();
    const bool is_raised = !text_.accept_operator({"**"}).empty();
    if (factors != nullptr && is_bare && !is_raised) note_plain(made, *factors);
    if (factors != nullptr && (!is_bare || is_raised)) factors->are_all = false;
    if (is_raised) {
      text_.skip_lines();
      const bool starts_with_digit = text_.at_digit();
      const int exponent = signed_power(nullptr);
      Expression& written = parts_[exponent];
      if (!starts_with_digit) written.number.integer.reset();
      if (!written.number.integer) note_floats("this power", at);
      made = operation(Op::power, at, {made, exponent, -1});
    }
  }
  --depth_;
  return made;
}

int ExpressionParser::product(Factors& factors) {
  int made = signed_power(&factors);
  while (true) {
    const std::string_view sign = text_.accept_operator({"*", "/"});
    if (sign.empty()) return made;
    const Spot spot = text_.spot();
    const bool divides = sign == "/";
    if (divides) note_floats("a division", spot);
    factors.are_all = factors.are_all && !divides;
    const int next = signed_power(divides ? nullptr : &factors);
    made = operation(divides ? Op::divide : Op::multiply, spot, {made, next, -1});
    if (factors.plain.size() > 2 * max_operands)
      fail_at(ErrorKind::limit, spot, "the term has more factors than the limit of ", max_operands);
  }
}

std::vector<ExpressionParser::Summand> ExpressionParser::summands(bool is_outermost) {
  std::vector<Summand> all;
  for (std::string_view sign = "+"; !sign.empty(); sign = text_.accept_operator({"+", "-"})) {
    text_.skip_lines();
    Summand summand{sign == "-", -1, {}, text_.spot(), text_.rest()};
    if (all.size() == max_program_terms) {
      fail_at(ErrorKind::limit, summand.spot, "the program has more terms than the limit of ",
              max_program_terms);
    }
    summand.root = product(summand.factors);
    summand.source = text_.since(summand.source);
    if (!is_outermost) inner_.push_back(summand.source);
    all.push_back(std::move(summand));
  }
  return all;
}

int ExpressionParser::total(const std::vector<Summand>& all) {
  int made = all[0].root;
  for (const Summand& next : std::span(all).subspan(1))
    made = operation(next.is_subtracted ? Op::subtract : Op::add, next.spot, {made, next.root, -1});
  inner_.emplace_back(all[0].source.begin(), all.back().source.end());
  return made;
}

/// If there is no comparison, `outermost` gets the terms, and otherwise the whole as one.
int ExpressionParser::comparison(std::vector<Summand>* outermost) {
  const auto accept_comparison = [&] {
    return text_.accept_operator({"<=", ">=", "==", "!=", "<", ">"});
  };
  std::vector<Summand> left = summands(outermost != nullptr);
  const std::string_view sign = accept_comparison();
  if (sign.empty() && outermost != nullptr) {
    *outermost = std::move(left);
    return -1;
  }
  const Spot spot = text_.spot();
  int first = total(left);
  if (sign.empty()) return first;
  for (const Summand& summand : left) inner_.push_back(summand.source);
  int second = total(summands(false));
  if (!accept_comparison().empty())
    text_.refuse("comparisons do not chain: write (a < b) * (b < c)");
  if (sign[0] == '>') std::swap(first, second);
  const Op op = sign == "=="       ? Op::equal
                : sign == "!="     ? Op::not_equal
                : sign.size() == 2 ? Op::less_equal
                                   : Op::less;
  const int made = operation(op, spot, {first, second, -1});
  const char* const start = left[0].source.data();
  const std::string_view source(start, text_.rest().data() - start);
  if (outermost != nullptr) *outermost = {{false, made, {{}, false}, left[0].spot, source}};
  return made;
}

void ExpressionParser::refuse_guesses(const Summand& summand, int first, std::size_t rank) const {
  std::set<Label> summed;
  for (const int factor : summand.factors.plain) {
    const Labels& labels = parts_[factor - (parts_[factor].op == Op::conj ? 1 : 0)].mention.labels;
    summed.insert(labels.begin(), labels.end());
  }
  for (int part = first; part <= summand.root; ++part) {
    for (const Label label : parts_[part].mention.labels) {
      if (static_cast<std::size_t>(label) < rank || is_reduced_[label] || summed.contains(label))
        continue;
      std::vector<std::string_view> uses;
      for (int other = part; other <= summand.root; ++other) {
        if (parts_[other].kind == Kind::tensor &&
            std::ranges::count(parts_[other].mention.labels, label) > 0)
          uses.push_back(sources_[other]);
      }
      const std::string& word = label_names_[label];
      if (uses.empty()) {
        fail_at(ErrorKind::equation, parts_[part].spot, "label '", word,
                "' is not the target's, and is in no tensor of its term, so it has no size here; "
                "use it inside the reduction that has it");
      }
      fail_at(ErrorKind::equation, parts_[part].spot,
              both_readings(word, summand.source, uses, inner_));
    }
  }
}

/// Its parts are those from `first` to its root.
WrittenTerm ExpressionParser::term_of(const Summand& summand, int first, std::size_t rank) {
  const Factors& factors = summand.factors;
  WrittenTerm term{
      summand.is_subtracted != factors.is_negated, {}, {}, summand.spot, factors.are_all};
  if (!term.is_plain) refuse_guesses(summand, first, rank);
  for (int index = first; index <= summand.root; ++index) {
    Expression& part = term.formula.emplace_back(std::move(parts_[index]));
    for (int& argument : part.arguments) argument -= argument >= 0 ? first : 0;
    if (part.kind == Kind::tensor) term.factors.emplace_back(part.mention, part.spot);
    if (!term.is_plain) continue;
    if (part.kind == Kind::number) term.numbers.emplace_back(part.number, part.spot);
    if (part.op == Op::conj) term.factors.back().first.conjugated = true;
  }
  if (term.factors.size() > max_operands) {
    fail_at(ErrorKind::limit, term.spot, "the term has more tensors than the limit of ",
            max_operands);
  }
  // A sign before a number belongs to it: only -128 is an int8, and not 128.
  for (Expression& part : term.formula) {
    if (part.op != Op::negate || term.formula[part.arguments[0]].kind != Kind::number) continue;
    ScalarValue& number = term.formula[part.arguments[0]].number;
    part = {.kind = Kind::number, .spot = part.spot, .number = negated(number)};
    number = {0, 0};  // Nothing reads it any more.
  }
  if (summand.is_subtracted) {
    term.formula.push_back({.kind = Kind::operation,
                            .spot = summand.spot,
                            .op = Op::negate,
                            .arguments = {summand.root - first, -1, -1}});
  }
  return term;
}

std::vector<WrittenTerm> ExpressionParser::terms(std::size_t rank, bool are_subtracted) {
  std::vector<Summand> outermost;
  comparison(&outermost);
  std::vector<WrittenTerm> all;
  int first = 0;
  for (Summand& summand : outermost) {
    summand.is_subtracted = summand.is_subtracted != are_subtracted;
    all.push_back(term_of(summand, first, rank));
    first = summand.root + 1;
  }
  return all;
}

}  // namespace einloom::detail
