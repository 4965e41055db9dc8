// Parses the input in every notation, and binds what parses to shapes.

#include <cstdint>

#include "einloom/error.hpp"
#include "ir/problem.hpp"
#include "require.hpp"

namespace {

using namespace einloom;
using namespace einloom::detail;

std::string spell(const Term& term, const ParsedEquation& parsed) {
  std::string text;
  for (std::size_t axis = 0; axis <= term.labels.size(); ++axis) {
    if (term.ellipsis == axis) text += "... ";
    if (axis < term.labels.size()) text += parsed.names.at(term.labels[axis]) + " ";
  }
  return text;
}

std::string spell(const ParsedEquation& parsed) {
  std::string text;
  for (const Term& term : parsed.inputs) text += spell(term, parsed) + ",";
  text.pop_back();
  return text + "->" + spell(parsed.output, parsed);
}

/// Shapes that fit, with 0 to 2 axes for each ellipsis.
std::vector<Layout> fitting_layouts(const ParsedEquation& parsed) {
  std::vector<Layout> layouts;
  for (const Term& term : parsed.inputs) {
    std::vector<std::int64_t> shape;
    shape.reserve(term.labels.size() + 2);
    for (const Label label : term.labels) shape.push_back((label + 2) % 5);
    if (term.ellipsis) shape.insert(shape.begin() + *term.ellipsis, (layouts.size() + 1) % 3, 2);
    layouts.emplace_back(DType::float32, shape);
  }
  return layouts;
}

void check_accepted(const Spelling& spelling, const ParsedEquation& parsed) {
  const std::string explicit_form = spell(parsed);
  try {
    require(spell(parse(Equation(Spelling{explicit_form, spelling.notation}))) == explicit_form,
            "an equation spelled out parses to itself");
    const Problem problem = bind_problem(Equation(spelling), fitting_layouts(parsed), {});
    require(problem.result.rank() == problem.output.size(), "the result has an axis a label");
  } catch (const Error& error) {
    require(error.kind() == ErrorKind::limit, "only a limit stops shapes that fit");
  }
}

void check_refused(const Spelling& spelling) {
  try {
    bind_problem(Equation(spelling), {}, {});  // This adds hints to the parser's message.
    require(false, "what does not parse does not bind");
  } catch (const Error& error) {
    require(error.kind() == ErrorKind::limit || error.position(), "a fault has a position");
    require(error.position().value_or(0) <= spelling.text.size(), "the position is in the text");
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  for (const Notation notation : {Notation::letters, Notation::integers, Notation::names}) {
    const Spelling spelling{std::string(data, data + size), notation};
    try {
      check_accepted(spelling, parse(Equation(spelling)));
    } catch (const Error&) {
      check_refused(spelling);
    }
  }
  return 0;
}
