#include "runner/check.hpp"

#include <algorithm>

#include "core/geometry.hpp"
#include "core/text.hpp"
#include "runner/outcome.hpp"

namespace einloom::conformance {
namespace {

using detail::concat;
using Fault = std::optional<std::string>;

std::string describe(const Error& error) {
  return concat("an error of kind ", name_of(error.kind()), ": ", error.what());
}

std::string describe(DType dtype, const Dims& shape) {
  return concat(name_of(dtype), ' ', detail::to_text(shape));
}

std::string describe(const Values& values) {
  const Layout& layout = values.layout;
  std::string text = describe(layout.dtype(), layout.shape());
  const std::int64_t shown = layout.size() <= 6 ? layout.size() : 3;
  for (std::int64_t position = 0; position < shown; ++position) {
    text += concat(' ', to_text(values[position], layout.dtype()));
  }
  return shown < layout.size() ? text + " ..." : text;
}

std::string describe(const Outcome& outcome) {
  return std::visit([](const auto& result) { return describe(result); }, outcome.result);
}

std::string element_name(std::int64_t position, const Dims& shape) {
  Dims index = shape;
  for (std::size_t axis = shape.size(); axis-- > 0; position /= shape[axis]) {
    index[axis] = position % shape[axis];
  }
  return "element " + detail::to_text(index);
}

Fault error_fault(const Outcome& outcome, const ExpectedError& expected) {
  const auto* error = std::get_if<Error>(&outcome.result);
  if (error == nullptr || error->kind() != expected.kind) {
    return concat("expected an error of kind ", name_of(expected.kind), ", got ",
                  describe(outcome));
  }
  if (expected.position && error->position() != expected.position) {
    return concat("expected the error at position ", *expected.position, ", got ",
                  error->position() ? std::to_string(*error->position()) : "none", ": ",
                  error->what());
  }
  for (const std::string& text : expected.mentions) {
    if (std::string_view(error->what()).find(text) == std::string_view::npos) {
      return concat("the message does not mention \"", text, "\": ", error->what());
    }
  }
  return std::nullopt;
}

Fault element_fault(const Values& values, const ExpectedValues& expected) {
  const DType dtype = expected.dtype;
  std::int64_t wrong = 0;
  std::int64_t first = 0;
  for (std::int64_t position = 0; position < values.layout.size(); ++position) {
    const Allowed& allowed = expected.values[position];
    const auto is_met = [&](const Element& wanted) {
      return matches(values[position], wanted, dtype, expected.tolerance);
    };
    if (allowed.empty() || std::any_of(allowed.begin(), allowed.end(), is_met)) continue;
    if (wrong++ == 0) first = position;
  }
  if (wrong == 0) return std::nullopt;
  std::string wanted;
  for (const Element& element : expected.values[first]) {
    wanted += concat(wanted.empty() ? "" : " or ", to_text(element, dtype));
  }
  return concat(element_name(first, expected.shape), " is ", to_text(values[first], dtype),
                ", expected ", wanted, " with atol ", expected.tolerance.absolute, " and rtol ",
                expected.tolerance.relative, "; wrong elements: ", wrong, " of ",
                values.layout.size());
}

Fault order_fault(const Layout& layout, Order order) {
  if (order == Order::fastest) return std::nullopt;
  const Layout wanted = order == Order::row_major
                            ? Layout(layout.dtype(), layout.shape())
                            : detail::column_major(layout.dtype(), layout.shape());
  if (layout == wanted) return std::nullopt;
  return concat("expected ", detail::to_text(wanted), ", got ", detail::to_text(layout));
}

Fault comparison_fault(const Outcome& outcome, const Case& test, const Spelling& spelling) {
  const auto* values = std::get_if<Values>(&outcome.result);
  if (values == nullptr) return describe(outcome);
  std::optional<oracle::Expectation> expectation;
  const auto expect = [&](const Call& call) -> std::optional<Tensor> {
    expectation = expectation_of(call);
    return Tensor(DType::int8, {0});
  };
  const Outcome reference = observe(test, spelling, {"the reference", expect}, Guard::after);
  if (!expectation) return "the reference gives " + describe(reference);
  const View wanted = expectation->expected();
  const Layout& made = values->layout;
  if (made.dtype() != wanted.dtype() || made.shape() != wanted.shape()) {
    return concat("the reference gives ", describe(wanted.dtype(), wanted.shape()), ", not ",
                  describe(outcome));
  }
  return expectation->fault_in(View(values->bytes.data(), made.dtype(), made.shape()));
}

Fault fault_of(const Outcome& outcome, const Case& test) {
  if (outcome.stray_write) return outcome.stray_write;
  if (std::holds_alternative<AsTheReference>(test.expected)) return std::nullopt;
  if (const auto* error = std::get_if<ExpectedError>(&test.expected)) {
    return error_fault(outcome, *error);
  }
  const auto& expected = std::get<ExpectedValues>(test.expected);
  const auto* values = std::get_if<Values>(&outcome.result);
  if (values == nullptr || values->layout.dtype() != expected.dtype ||
      values->layout.shape() != expected.shape) {
    return concat("expected ", describe(expected.dtype, expected.shape), ", got ",
                  describe(outcome));
  }
  if (Fault fault = element_fault(*values, expected)) return fault;
  return test.out ? std::nullopt : order_fault(values->layout, test.options.order);
}

Fault repeat_fault(const Outcome& outcome, const Outcome& earlier, const Route& earlier_route) {
  if (outcome.result.index() != earlier.result.index())
    return concat(describe(outcome), ", but through ", earlier_route.name, " ", describe(earlier));
  const auto* now = std::get_if<Values>(&outcome.result);
  const auto* then = std::get_if<Values>(&earlier.result);
  if (now == nullptr || then == nullptr || now->bytes == then->bytes) return std::nullopt;
  std::int64_t position = 0;
  while ((*now)[position] == (*then)[position]) ++position;
  const DType dtype = now->layout.dtype();
  return concat(element_name(position, now->layout.shape()), " is ",
                to_text((*now)[position], dtype), ", but had other bits through ",
                earlier_route.name, ": ", to_text((*then)[position], dtype));
}

std::string to_text(const Equation::Labels& labels) {
  std::string text;
  for (const std::int64_t label : labels) {
    text += concat(text.empty() ? "" : " ", label == ellipsis ? "..." : std::to_string(label));
  }
  return concat('[', text, ']');
}

}  // namespace

Verdict check(const Case& test, const Engine& engine) {
  Verdict verdict;
  for (const Spelling& spelling : test.equations) {
    std::optional<Outcome> first;
    for (const Route& route : engine.routes) {
      Fault fault;
      try {
        Outcome outcome = observe(test, spelling, route, first ? Guard::before : Guard::after);
        if (verdict.summary.empty()) verdict.summary = describe(outcome);
        fault = fault_of(outcome, test);
        if (!fault && !first && std::holds_alternative<AsTheReference>(test.expected))
          fault = comparison_fault(outcome, test, spelling);
        if (!fault && first) fault = repeat_fault(outcome, *first, engine.routes.front());
        if (!first) first = std::move(outcome);
      } catch (const std::exception& error) {
        fault = error.what();
      }
      if (!fault) continue;
      verdict.failures.push_back(concat(test.place, ": case \"", test.name, "\", equation \"",
                                        to_text(spelling), "\", on ", engine.name, " through ",
                                        route.name, ": ", *fault));
      break;
    }
  }
  return verdict;
}

std::string to_text(const Spelling& spelling) {
  std::string text;
  if (const auto* lists = std::get_if<LabelLists>(&spelling)) {
    for (const auto& term : lists->inputs) text += concat(text.empty() ? "" : ",", to_text(term));
    if (lists->output) text += concat("->", to_text(*lists->output));
  } else if (const auto* program = std::get_if<ProgramSpec>(&spelling)) {
    for (const std::string& name : program->constants) text += concat("[constant ", name, "] ");
    text += program->text;
  } else {
    text = std::get<std::string>(spelling);
  }
  std::replace_if(text.begin(), text.end(), [](unsigned char byte) { return byte < ' '; }, ' ');
  std::size_t cut = 100;
  if (text.size() <= cut) return text;
  while ((text[cut] & 0xc0) == 0x80) --cut;  // Not inside a code point.
  return concat(text.substr(0, cut), " (and ", text.size() - cut, " more bytes)");
}

}  // namespace einloom::conformance
