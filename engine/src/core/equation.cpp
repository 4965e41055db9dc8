#include "einloom/equation.hpp"

#include "core/text.hpp"

namespace einloom {
namespace {

void append_term(std::string& text, const Equation::Labels& labels) {
  for (const std::int64_t label : labels) {
    if (label < 0 && label != ellipsis) {
      detail::fail(ErrorKind::equation, "integer labels cannot be negative, but one is ", label);
    }
    text += label == ellipsis ? "..." : std::to_string(label);
    text += ' ';
  }
  if (!labels.empty()) text.pop_back();
}

std::string spell_inputs(const std::vector<Equation::Labels>& inputs) {
  if (inputs.empty()) detail::fail(ErrorKind::equation, "an equation needs at least one operand");
  std::string text;
  for (const Equation::Labels& labels : inputs) {
    append_term(text, labels);
    text += ',';
  }
  text.pop_back();
  return text;
}

}  // namespace

const char* Equation::refuse_null() {
  detail::fail(ErrorKind::argument, "the equation is a null pointer");
}

Equation Equation::from_labels(const std::vector<Labels>& inputs) {
  return Equation(detail::Spelling{spell_inputs(inputs), detail::Notation::integers});
}

Equation Equation::from_labels(const std::vector<Labels>& inputs, const Labels& output) {
  std::string text = spell_inputs(inputs) + "->";
  append_term(text, output);
  return Equation(detail::Spelling{std::move(text), detail::Notation::integers});
}

}  // namespace einloom
