// What the parser of formulas refuses, and where it says the fault is.

#include "../support.hpp"
#include "core/program/parsed.hpp"

using namespace einloom;
using detail::parse_program;

namespace {

std::string repeated(std::string_view part, std::size_t count) {
  std::string text;
  while (count-- > 0) text += part;
  return text;
}

}  // namespace

TEST_CASE("a label that no reduction sums is refused with both readings") {
  const char* text = "y[i] = exp(a[i,k] * x[k])";
  CHECK_REFUSED(equation, "write exp(sum[k](a[i,k] * x[k]));", parse_program(text));
  CHECK_REFUSED(equation, "write sum[k](exp(a[i,k] * x[k]))", parse_program(text));
  for (const char* term : {"(a[i,k])", "a[i,k]**2", "x[i] / a[i,k]", "(a[i,k] < 0)"})
    CHECK_REFUSED(equation, "nothing says where", parse_program(std::string("y[i] = ") + term));
  CHECK(parse_program("y[i] = exp(-d[i,j]) * w[j]").inputs.size() == 2);
}

TEST_CASE("a wrong function, reduction or comparison is refused by name") {
  const auto [text, message] = GENERATE(table<const char*, const char*>({
      {"y[i] = tan(x[i])", "there is no function 'tan'"},
      {"y[i] = x(i)", "labels go in square brackets"},
      {"y[] = sum(x[i])", "sum needs the labels that it runs over"},
      {"y[i] = max(x[i], 0)", "write maximum(a, b)"},
      {"y[] = mean[i](x[i])", "there is no reduction 'mean'"},
      {"y[i] = 0 < x[i] < 1", "comparisons do not chain"},
      {"y[] = sum[](x[])", "at least one label, not 0"},
      {"y[] = argmin[i,j](x[i,j])", "one label, not 2"},
      {"y[] = sum[i,i](x[i])", "label 'i' is repeated"},
      {"y[] = sum[i](index(i))", "so it has no size"},
      {"y[i] = x[i] * size(j)", "so it has no size"},
  }));
  CHECK_REFUSED(equation, message, parse_program(text));
}

TEST_CASE("a malformed formula is refused at its fault") {
  // The fault is at the start of the second part.
  const auto [before, after] = GENERATE(table<std::string, std::string>({
      {"y[i] = (x[i]", ""},
      {"y[i] = x[i]", ")"},
      {"y[i] = x[i] ** ", "* 2"},
      {"y[i] = exp(", ")"},
      {"y[i] = exp(x[i]", ", 1)"},
      {"y[i] = where(x[i], 1", ")"},
  }));
  const std::string text = before + after;
  CAPTURE(text);
  const Error error = testing::refusal(ErrorKind::equation, [&] { parse_program(text); });
  CHECK(error.position() == before.size());
}

TEST_CASE("nesting is refused just past its limit, and far past it") {
  const auto [open, close] = GENERATE(table<const char*, const char*>(
      {{"(", ")"}, {"exp(", ")"}, {"x[]**", ""}, {"maximum(1, ", ")"}, {"sum[i](z[i] * ", ")"}}));
  const auto nested = [&](std::size_t depth) {
    return "y[] = " + repeated(open, depth) + "2" + repeated(close, depth);
  };
  CHECK(parse_program(nested(detail::max_nesting / 2)).first_formula.has_value());
  CHECK_REFUSED(limit, "limit of 64", parse_program(nested(detail::max_nesting + 1)));
  CHECK_REFUSED(limit, "limit of 64", parse_program(nested(200'000)));
}

TEST_CASE("the deepest nesting that is stated is taken") {
  const std::string text =
      "y[] = " + repeated("exp(", detail::max_nesting) + "x[]" + repeated(")", detail::max_nesting);
  CHECK(parse_program(text).inputs.size() == 1);
}

TEST_CASE("the parts of all formulas count towards one limit") {
  const std::string statement = "y[] = exp(1" + repeated(" + 1", 1000) + ")\n";
  const std::size_t fitting = detail::max_formula_parts / 2002;
  CHECK(parse_program(repeated(statement, fitting)).values.size() == fitting);
  CHECK_REFUSED(limit, "limit of 100000", parse_program(repeated(statement, fitting + 1)));
}
