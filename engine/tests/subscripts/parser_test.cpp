// What the parser of subscripts refuses, and where it says the fault is.

#include "../support.hpp"
#include "core/geometry.hpp"
#include "core/program/parsed.hpp"
#include "ir/formulas.hpp"

using namespace einloom;
using detail::parse_program;

TEST_CASE("a malformed subscript is refused at its fault", "[notation]") {
  // The fault is at the start of the second part.
  const auto [before, after, message] = GENERATE(table<std::string, std::string, const char*>({
      {"y[i] = x[", "i - 1]", "add 1 to each subscript"},
      {"y[] = x[", "-1]", "nothing wraps"},
      {"y[i] = x[i + ", "1.5]", "whole numbers, not 1.5"},
      {"y[i] = x[", "2i]", "as in 2*i"},
      {"y[j] = x[", "2j]", "as in 2*i"},
      {"y[i] = x[i*", "i]", "a whole number"},
      {"y[i] = x[2*", "3]", "a label"},
      {"y[i] = x[i +", "]", "a label"},
      {"y[i] = x[i,", "]", "a label"},
      {"y[i] = x[i", "/2]", "a label or ']'"},
      {"y[i] = x[", "(i)]", "a label or ']'"},
      {"y[i] = x[k[i]", "", "a label or ']'"},
      {"y[i] = x[k[i] + ", "m[i]]", "at most one index array"},
      {"y[i] = x[", "2*k[i]]", "can only be added"},
      {"y[i] = x[", "k[i]*2]", "can only be added"},
      {"y[i] = x[3 - ", "k[i]]", "can only be added"},
      {"k[i] = m[i]; y[i] = x[", "k[i]]", "must be an input"},
      {"k[i] = 1 + argmin[j](m[i,j]); y[i] = x[", "k[i]]", "an argmin or argmax alone"},
      {"k[k[i]] += 1; y[i] = x[", "k[i]]", "must be an input"},
      {"z[] = 1; ", "y[k[i]] = x[i]", "needs '+=' or '-='"},
      {"z[] = 1; ", "y[i,i] = x[i]", "a label is repeated"},
  }));
  const std::string text = before + after;
  CAPTURE(text);
  const Error error = testing::refusal(ErrorKind::equation, [&] { parse_program(text); });
  CHECK_THAT(error.what(), ContainsSubstring(message));
  CHECK(error.position() == before.size());
}

TEST_CASE("index arrays are inputs, in the order in which they are written", "[notation]") {
  const auto parsed = parse_program("y[row[n]] += v[n] * x[column[pick[n]]]");
  CHECK(detail::input_names(parsed) ==
        std::vector<std::string>{"y", "row", "v", "x", "column", "pick"});
  CHECK(parsed.default_outputs == std::vector<std::string>{"y"});
}

TEST_CASE("a subscript goes on over lines and comments", "[notation]") {
  CHECK(parse_program("y[i] = x[k[i # which\n]\n + 2 *\n i\n,\n0]").inputs.size() == 2);
}

TEST_CASE("a name has one rank, as an index array too", "[notation]") {
  CHECK_REFUSED(shape, "'k' has 2 labels here, but 1", parse_program("y[i] = x[k[i]] * k[i,i]"));
}

TEST_CASE("subscripts are refused just past their limits", "[notation]") {
  const auto nested = [](std::size_t depth) {
    std::string text = "y[i] = x[";
    for (std::size_t level = 0; level < depth; ++level) text += "k[";
    return text + "i" + std::string(depth + 1, ']');
  };
  CHECK(parse_program(nested(detail::max_nesting)).inputs.size() == 2);
  CHECK_REFUSED(limit, "limit of 64", parse_program(nested(detail::max_nesting + 1)));
  CHECK_REFUSED(limit, "limit of 64", parse_program(nested(200'000)));

  CHECK(parse_program("y[i] = x[i + 1099511627776]").inputs.size() == 1);
  for (const std::string number : {"1099511627777", "99999999999999999999999"})
    CHECK_REFUSED(limit, number, parse_program("y[i] = x[" + number + "*i]"));

  const auto sum_of = [](std::size_t count) {
    std::string text = "y[] = x[0";
    while (count-- > 0) text += " + i" + std::to_string(count);
    return text + "]";
  };
  CHECK(parse_program(sum_of(detail::max_rank)).inputs.size() == 1);
  CHECK_REFUSED(limit, "more labels than the limit", parse_program(sum_of(detail::max_rank + 1)));
}
