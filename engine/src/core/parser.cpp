#include "core/parser.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "core/unicode.hpp"

namespace einloom::detail {
namespace {

std::string message_of(const EquationReading& read, Notation notation) {
  const std::string place = concat(" at position ", read.position);
  switch (read.mistake) {
    case Mistake::malformed_text:
      return concat("the byte", place, " is not valid UTF-8");
    case Mistake::lone_minus:
      return concat("'-'", place, " is not part of '->'");
    case Mistake::lone_dot:
      return concat("'.'", place, " is not part of '...'");
    case Mistake::second_ellipsis:
      return concat("a second ellipsis in one term", place);
    case Mistake::second_output:
      return concat("a comma", place, " follows '->', but there is one output");
    case Mistake::second_arrow:
      return concat("'-'", place, " follows '->', which may appear once");
    case Mistake::unknown_output_label:
      return concat("output label '", read.culprit, "'", place,
                    " appears in no operand; add it to an operand's term, or remove it after '->'");
    case Mistake::repeated_output_label:
      return concat("output label '", read.culprit, "'", place,
                    " is repeated; an output has each label once. To write a diagonal, use a "
                    "program such as m[i,i] += d[i]");
    default:
      return concat("invalid character ", describe_next(Scanner(read.culprit, false)), place,
                    notation == Notation::names
                        ? "; a name is a letter or '_', then any letters, digits and '_'"
                        : "; labels are letters, or code points from U+00C0 up");
  }
}

std::string advice_on_look_alikes(std::string_view text) {
  for (Scanner rest(text, false); rest.next() < malformed_byte; rest.advance()) {
    if (const std::string_view meant = looks_like(rest.next()); !meant.empty()) {
      return concat("; ", describe_next(rest), " at position ", rest.spot().position,
                    " looks like ", meant, " but is read as a label");
    }
  }
  return {};
}

std::string advice_on_notation(std::string_view text) {
  if (text.find('[') != std::string_view::npos && text.find('=') != std::string_view::npos)
    return ". A statement such as y[i] = a[i,j] * x[j] goes to a program, not to einsum";
  for (Scanner rest(text, false); rest.next() < malformed_byte; rest.advance()) {
    if (rest.word().size() < 2 || !rest.at_blank()) continue;
    if (Scanner next = rest; next.advance(), next.at_letter()) {
      return ". Each letter is a label, and blanks are ignored: for words as labels, use named() "
             "or a program";
    }
  }
  return {};
}

}  // namespace

ParsedEquation parse(const Equation& equation) {
  const auto& [text, notation] = spelling_of(equation);
  if (notation != Notation::integers && text.size() > max_equation_bytes) {
    fail(ErrorKind::limit, "the equation has ", text.size(), " bytes, past the limit of ",
         max_equation_bytes);
  }
  EquationReading read = EquationParser(text, notation).parse();
  if (read.mistake == Mistake::too_many_operands) {
    fail(ErrorKind::limit, "the equation has ", 1 + std::ranges::count(text, ','),
         " operands, past the limit of ", max_operands);
  }
  if (read.mistake != Mistake::none)
    throw Error(ErrorKind::equation, message_of(read, notation), read.position);
  return {std::move(read.inputs), std::move(read.output), {read.names.begin(), read.names.end()}};
}

Error with_advice(const Error& error, const Equation& equation) {
  const auto& [text, notation] = spelling_of(equation);
  std::string message = error.what() + advice_on_look_alikes(text);
  const bool is_of_text = error.kind() == ErrorKind::equation || error.kind() == ErrorKind::shape;
  if (notation == Notation::letters && is_of_text) message += advice_on_notation(text);
  return {error.kind(), message, error.position()};
}

}  // namespace einloom::detail
