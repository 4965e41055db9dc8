// What stands in the square brackets after a tensor's name.

#include "core/geometry.hpp"
#include "core/program/advice.hpp"
#include "core/program/expressions.hpp"

namespace einloom::detail {
namespace {

/// Sums of as many as a program has room for still fit in 63 bits.
constexpr std::uint64_t max_subscript_number = std::uint64_t{1} << 40;

constexpr std::size_t max_shown_bytes = 60;

std::int64_t whole_number(Tokens& text) {
  const Spot spot = text.spot();
  const std::string_view start = text.rest();
  const ScalarValue number = text.number();
  const std::string_view spelling = text.since(start).substr(0, max_shown_bytes);
  if (number.number.real() > static_cast<double>(max_subscript_number)) {
    fail_at(ErrorKind::limit, spot, "the number ", spelling,
            " in a subscript is past the limit of ", max_subscript_number);
  }
  if (text.at_word() || spelling.ends_with('j'))
    fail_at(ErrorKind::equation, spot, "a multiple of a label needs its '*', as in 2*i");
  if (!number.integer)
    fail_at(ErrorKind::equation, spot, "a subscript takes whole numbers, not ", spelling);
  return static_cast<std::int64_t>(*number.integer);
}

}  // namespace

/// A number, a multiple of a label, or an index array.
void ExpressionParser::subscript_term(std::int64_t sign, WrittenSubscript& sum, Labels& labels) {
  text_.skip_lines();
  const Spot spot = text_.spot();
  const bool has_number = text_.at_digit();
  std::int64_t times = has_number ? sign * whole_number(text_) : sign;
  if (has_number && text_.accept_operator({"*"}).empty()) {
    sum.shift.constant += times;
    return;
  }
  text_.skip_lines();
  const std::string_view word = text_.word();
  if (word.empty()) text_.expected("a label");
  const bool is_array = text_.accept("[");
  if (is_array) {
    if (sum.index >= 0)
      fail_at(ErrorKind::equation, spot, "a subscript has at most one index array");
    sum.index = index_array(word, spot, labels);
  }
  const bool is_scaled = !has_number && !text_.accept_operator({"*"}).empty();
  if (is_array && (has_number || is_scaled || sign < 0)) {
    fail_at(ErrorKind::equation, spot, "the index array '", word,
            "' can only be added to a subscript: scale it beforehand, or give the tensor one more "
            "axis");
  }
  if (is_array) return;
  text_.skip_lines();
  if (is_scaled && !text_.at_digit()) text_.expected("a whole number to multiply the label by");
  if (is_scaled) times *= whole_number(text_);
  sum.shift.add(labels.emplace_back(label_of(word)), times);
  if (sum.shift.multiples.size() > max_rank)
    fail_at(ErrorKind::limit, spot, "the subscript has more labels than the limit of ", max_rank);
}

WrittenSubscript ExpressionParser::subscript(Labels& labels) {
  WrittenSubscript sum{.spot = text_.spot()};
  const std::string_view start = text_.rest();
  std::string_view sign = text_.accept_operator({"+", "-"});
  int terms = 0;
  for (; terms == 0 || !sign.empty(); ++terms) {
    subscript_term(sign == "-" ? -1 : 1, sum, labels);
    sign = text_.accept_operator({"+", "-"});
  }
  sum.text = shown(text_.since(start));
  if (sum.text.ends_with(' ')) sum.text.pop_back();
  sum.is_bare = sum.index < 0 && terms == 1 && sum.shift.alone().has_value();
  if (sum.index < 0 && sum.shift.constant < 0) {
    fail_at(ErrorKind::equation, sum.spot, "the subscript ", sum.text, " is ",
            sum.shift.multiples.empty() ? "negative" : concat(sum.shift.constant),
            sum.shift.multiples.empty()
                ? ", and nothing wraps: count from 0"
                : concat(" where its labels start, at 0; add ", -sum.shift.constant,
                         " to each subscript of that label"));
  }
  return sum;
}

WrittenAccess ExpressionParser::bracketed(std::string_view name, const Spot& spot, Labels& labels) {
  WrittenAccess access{-1, {}, spot};
  for (text_.skip_lines(); !text_.accept("]"); text_.skip_lines()) {
    const bool follows_comma = !access.subscripts.empty() && text_.accept(",");
    text_.skip_lines();
    if (!text_.at_word() && !text_.at_digit() && text_.next() != '-' && text_.next() != '+') {
      text_.expected(follows_comma ? "a label" : "a label or ']'",
                     advice_on_subscript(text_.next()));
    }
    access.subscripts.push_back(subscript(labels));
    if (access.subscripts.size() > max_rank)
      fail_at(ErrorKind::limit, spot, "'", name, "' has more labels than the limit of ", max_rank);
  }
  return access;
}

int ExpressionParser::index_array(std::string_view name, const Spot& spot, Labels& labels) {
  if (depth_++ > max_nesting)
    fail_at(ErrorKind::limit, spot, "the subscripts are nested past the limit of ", max_nesting);
  WrittenAccess access = bracketed(name, spot, labels);
  --depth_;
  access.value = lookup_(name, access.subscripts.size(), spot, Use::index);
  accesses_.push_back(std::move(access));
  return static_cast<int>(accesses_.size()) - 1;
}

Mention ExpressionParser::mention_of(WrittenAccess access, Labels labels, bool may_repeat) {
  Labels once;
  for (const Label label : labels) {
    if (std::ranges::count(once, label) == 0) once.push_back(label);
    if (once.size() > max_rank)
      fail_at(ErrorKind::limit, access.spot, "a tensor has more labels than the limit of ",
              max_rank);
  }
  if (std::ranges::all_of(access.subscripts, &WrittenSubscript::is_bare) &&
      (may_repeat || once.size() == labels.size()))
    return {access.value, std::move(labels)};
  if (!program_.first_subscript) program_.first_subscript = access.spot;
  accesses_.push_back(std::move(access));
  return {.value = accesses_.back().value,
          .labels = std::move(once),
          .access = static_cast<int>(accesses_.size()) - 1};
}

Mention ExpressionParser::tensor(std::string_view name, const Spot& spot) {
  Labels labels;
  WrittenAccess access = bracketed(name, spot, labels);
  access.value = lookup_(name, access.subscripts.size(), spot, Use::data);
  return mention_of(std::move(access), std::move(labels), true);
}

Mention ExpressionParser::target(std::string_view name, const Spot& spot) {
  if (!text_.accept("[")) text_.expected_labels(name, false);
  Labels labels;
  WrittenAccess access = bracketed(name, spot, labels);
  return mention_of(std::move(access), std::move(labels), false);
}

}  // namespace einloom::detail
