// From an equation's text to a problem bound to shapes.

#include "core/parser.hpp"

#include "ir/problem.hpp"
#include "support.hpp"

using namespace einloom;
using namespace einloom::detail;

namespace {

/// The parsed equation, written out in full.
std::string spelled(const Equation& equation) {
  const ParsedEquation parsed = parse(equation);
  std::string text;
  const auto append = [&](const Term& term) {
    for (std::size_t index = 0; index <= term.labels.size(); ++index) {
      if (term.ellipsis == index) text += "...";
      if (index < term.labels.size()) text += parsed.names[term.labels[index]];
    }
  };
  for (const Term& term : parsed.inputs) {
    append(term);
    text += ',';
  }
  text.pop_back();
  text += "->";
  append(parsed.output);
  return text;
}

Problem bound(const Equation& equation, const std::vector<Dims>& shapes) {
  std::vector<Layout> layouts;
  layouts.reserve(shapes.size());
  for (const Dims& shape : shapes) layouts.emplace_back(DType::float32, shape);
  return bind_problem(equation, layouts, {});
}

}  // namespace

TEST_CASE("an implicit output is the ellipsis, then single labels by code point", "[parser]") {
  CHECK(spelled("ik,kj") == "ik,kj->...ij");
  CHECK(spelled("baC") == "baC->...Cab");
  CHECK(spelled("ii") == "ii->...");
  CHECK(spelled("中βzÀ") == "中βzÀ->...zÀβ中");
}

TEST_CASE("blanks are ignored everywhere, and terms may be empty", "[parser]") {
  CHECK(spelled(" i . .\t.k ,\r\nk -\u00a0> i. . . ") == "i...k,k->i...");
  CHECK(spelled(",->") == ",->");
  CHECK(spelled("") == "->...");
}

TEST_CASE("integer labels are whole numbers, in ascending order", "[parser]") {
  const ParsedEquation parsed = parse(Equation::from_labels({{10, 1}, {1, INT64_MAX, 9}}));
  std::vector<std::string> output;
  output.reserve(parsed.output.labels.size());
  for (const Label label : parsed.output.labels) output.push_back(parsed.names[label]);
  CHECK(output == std::vector<std::string>{"9", "10", "9223372036854775807"});

  CHECK(spelled(Equation::from_labels({{0, ellipsis}, {}}, {ellipsis, 0})) == "0...,->...0");
  CHECK(spelled(Equation::from_labels({{0}}, {})) == "0->");
  CHECK_REFUSED(equation, "-1", Equation::from_labels({{0, -1}}));
  CHECK_REFUSED(equation, "at least one operand", Equation::from_labels({}));
}

TEST_CASE("a malformed equation is refused with the position in code points", "[parser]") {
  struct Fault {
    const char* equation;
    std::size_t position;
    const char* message;
  };
  for (const Fault& fault : std::initializer_list<Fault>{
           {"i$j", 1, "'$' (U+0024)"},
           {"αβ1", 2, "invalid character '1'"},
           {"ij->ii", 5, "'i' at position 5 is repeated"},
           {"ij->k", 4, "appears in no operand"},
           {"i-j", 1, "not part of '->'"},
           {"i..j", 1, "not part of '...'"},
           {"...i...", 4, "second ellipsis"},
           {"ij->i,j", 5, "one output"},
           {"i->i->i", 4, "may appear once"},
           {"i\xff", 1, "UTF-8"},
           {"i\xce", 1, "UTF-8"},
           {"i\xc1\xa9", 1, "UTF-8"},
       }) {
    INFO(fault.equation);
    const Error error = testing::refusal(ErrorKind::equation, [&] { parse(fault.equation); });
    CHECK(error.position().value_or(SIZE_MAX) == fault.position);
    CHECK_THAT(error.what(), ContainsSubstring(fault.message));
  }
  CHECK_REFUSED(equation, "U+0000", parse(std::string("i\0j", 3)));
  CHECK_REFUSED(argument, "null", Equation(static_cast<const char*>(nullptr)));
}

TEST_CASE("the parser's limits are exact", "[parser]") {
  CHECK(parse(std::string(99'999, ',')).inputs.size() == 100'000);
  CHECK_REFUSED(limit, "100001 operands", parse(std::string(100'000, ',')));
  CHECK(parse(std::string(1 << 20, ' ')).inputs.size() == 1);
  CHECK_REFUSED(limit, "1048577 bytes", parse(std::string((1 << 20) + 1, ' ')));
}

TEST_CASE("ellipses align from the right, and size 1 broadcasts", "[parser]") {
  CHECK(bound("...i,i...", {{5, 1, 2}, {2, 3}}).result.shape() == Dims{5, 3});
  CHECK(bound("i...->i", {{2, 3, 4}}).result.shape() == Dims{2});
  CHECK(bound("i->...i", {{2}}).result.shape() == Dims{2});
  CHECK(bound("i,i->i", {{1}, {0}}).result.shape() == Dims{0});
}

TEST_CASE("operands that do not fit are refused with their sizes", "[parser]") {
  CHECK_REFUSED(shape, "'k' has size 3 in operand 0 but size 4 in operand 1",
                bound("ik,kj", {{2, 3}, {4, 5}}));
  CHECK_REFUSED(shape, "sizes 1 and 3", bound("ii", {{1, 3}}));
  CHECK_REFUSED(shape, "ellipsis axis 0", bound("...,...", {{2}, {3}}));
  CHECK_REFUSED(shape, "2 operands, but 1 was given", bound("i,j", {{2}}));
  CHECK_REFUSED(shape, "operand 0 has 1 axis", bound("ij...", {{2}}));
  CHECK_REFUSED(shape, "looks like ','", bound("i，j", {{2}, {2}}));
  CHECK_REFUSED(limit, "rank 65", bound("...,i", {std::vector<int>(64, 1), {2}}));
}
