// A suite is only as good as its runner: it must fail, and say where, on bad files and bad engines.

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <string>
#include <type_traits>

#include "catch.hpp"
#include "runner/check.hpp"

namespace einloom::conformance {
namespace {

// A read-only `out` cannot be stated in a case, because it does not compile.
static_assert(!std::is_constructible_v<MutableView, const float*, Dims>);
static_assert(!std::is_constructible_v<MutableView, View>);

constexpr std::string_view sound = R"({"version": 1, "cases": [
 {"name": "flip", "equations": ["ij->ji"],
  "operands": [{"dtype": "float64", "shape": [2, 2], "data": [1, 2, 3, 4]}],
  "expected": {"dtype": "float64", "shape": [2, 2], "data": [1, 3, 2, 4]}}]})";

constexpr std::string_view refused = R"({"version": 1, "cases": [
 {"name": "stray", "equations": ["i?"], "operands": [],
  "error": {"kind": "equation", "position": 1, "mentions": ["'?'"]}}]})";

/// Replaces every `from`.
std::string edit(std::string_view original, std::string_view from, std::string_view to) {
  std::string text(original);
  std::size_t place = text.find(from);
  REQUIRE(place != std::string::npos);
  for (; place != std::string::npos; place = text.find(from, place + to.size())) {
    text.replace(place, from.size(), to);
  }
  return text;
}

/// All the runner has to say against a file; empty if it passes.
std::string complaints(std::string_view text, const Engine& engine = reference_engine()) {
  try {
    std::string all;
    for (const Case& test : read_cases(json::parse(text, "mine.json"))) {
      if (test.is_retired) continue;
      for (const std::string& failure : check(test, engine).failures) all += failure;
    }
    return all;
  } catch (const json::Error& error) {
    return error.what();
  }
}

void expect(std::string_view text, const std::string& complaint) {
  CHECK_THAT(complaints(text), ContainsSubstring(complaint));
}

/// Whether an engine that returns `actual` passes a case that expects `expected`.
bool accepts(const std::string& dtype, const std::string& actual, const std::string& expected,
             const std::string& tolerance = "") {
  const std::string scalar = R"({"dtype": ")" + dtype + R"(", "shape": [], "data": [)";
  const std::string said = complaints(
      R"({"version": 1, "cases": [{"name": "x", "equations": [""], "operands": [)" + scalar +
      actual + R"(]}], "expected": )" + scalar + expected + "]" + tolerance + "}}]}");
  if (!said.empty()) CHECK_THAT(said, ContainsSubstring("wrong elements: 1 of 1"));
  return said.empty();
}

/// The reference, after `misdeed` has had its way with the call.
Route spoilt(const std::function<void(Call&)>& misdeed) {
  return {"a spoilt route", [misdeed](Call call) {
            misdeed(call);
            return reference_engine().routes.front().evaluate(call);
          }};
}

/// Whether the misdeed ends in a memory fault.
bool crashes(const std::function<void(Call&)>& misdeed) {
  const pid_t child = fork();
  REQUIRE(child >= 0);
  if (child == 0) {
    for (const int signal : {SIGSEGV, SIGBUS}) std::signal(signal, [](int) { std::_Exit(1); });
    complaints(sound, {"faulty", {spoilt(misdeed), spoilt(misdeed)}});
    std::_Exit(0);
  }
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  return WIFEXITED(status) && WEXITSTATUS(status) == 1;
}

TEST_CASE("a case with no expected values holds an engine to the reference") {
  constexpr std::string_view open = R"({"version": 6, "cases": [{"name": "x",
    "equations": ["ij->ji"], "operands": [{"dtype": "float32", "shape": [3, 3]}]}]})";
  const auto forgetful = [](const Call& call) { return call.operands[0].copy(); };
  CHECK(complaints(open, fast_engine()).empty());
  CHECK_THAT(complaints(open, {"forgetful", {{"a copy", forgetful}}}),
             ContainsSubstring("element (0, 1)"));
  expect(edit(open, R"("version": 6)", R"("version": 5)"), "give the values as");
}

}  // namespace

TEST_CASE("sound files pass") {
  CHECK(complaints(sound).empty());
  CHECK(complaints(refused).empty());
}

TEST_CASE("a wrong value names the case, the element, both values and the tolerance") {
  CHECK(complaints(edit(sound, "[1, 3, 2, 4]", R"([1, 3, 2.5, 5], "atol": 0.25)")) ==
        "mine.json:2: case \"flip\", equation \"ij->ji\", on reference through einsum: element "
        "(1, 0) is 2, expected 2.5 with atol 0.25 and rtol 0; wrong elements: 2 of 4");
  expect(edit(sound, R"("ij->ji")", R"("ij->ji", "ij")"), "equation \"ij\"");
  expect(edit(sound, R"("data": [1, 3, 2, 4])", R"("fill": [1, 3], "at": [[2, 2]])"),
         "element (1, 1) is 4, expected 3");
}

TEST_CASE("values are compared strictly") {
  CHECK_FALSE(accepts("int64", "9007199254740993", "9007199254740992"));
  CHECK_FALSE(accepts("uint64", "18446744073709551615", "18446744073709551614"));
  CHECK_FALSE(accepts("bool", "true", "false"));
  CHECK_FALSE(accepts("float32", "1e-45", "0"));
  CHECK_FALSE(accepts("float16", "1", "1.001"));
  CHECK_FALSE(accepts("complex64", "[1, 2]", "[1, -2]"));
  CHECK_FALSE(accepts("float64", R"("nan")", "1", R"(, "atol": 1e300)"));
  CHECK_FALSE(accepts("float64", "1", R"("nan")", R"(, "atol": 1e300)"));
  CHECK_FALSE(accepts("float64", R"("-inf")", R"("inf")", R"(, "rtol": 1)"));
  CHECK_FALSE(accepts("float64", "101.5", "100", R"(, "rtol": 0.01)"));
  CHECK_FALSE(accepts("float64", "3", R"({"one_of": [1, 2]})"));
  CHECK(accepts("float64", "101.5", "100", R"(, "rtol": 0.01, "atol": 0.6)"));
  CHECK(accepts("float64", "2", R"({"one_of": [1, 2]})"));
  CHECK(accepts("float64", R"("nan")", R"("nan")"));
  CHECK(accepts("float64", "0", "-0.0"));
  CHECK(accepts("float64", "7", "null"));
}

TEST_CASE("a wrong dtype, shape or error fails") {
  expect(edit(sound, R"("expected": {"dtype": "float64")", R"("expected": {"dtype": "float32")"),
         "expected float32 (2, 2), got float64 (2, 2)");
  expect(edit(sound, R"([2, 2], "data": [1, 3)", R"([4, 1], "data": [1, 3)"),
         "expected float64 (4, 1), got float64 (2, 2)");
  expect(edit(sound, "ij->ji", "ij->k"), "got an error of kind equation");
  expect(edit(refused, R"("equation",)", R"("shape",)"), "expected an error of kind shape");
  expect(edit(refused, R"("position": 1)", R"("position": 0)"), "at position 0, got 1");
  expect(edit(refused, "'?'", "'!'"), "does not mention \"'!'\"");
  expect(edit(edit(refused, "i?", ""), "[]", R"([{"dtype": "int8", "shape": [], "data": [7]}])"),
         "expected an error of kind equation, got int8 () 7");
}

TEST_CASE("a faulty engine fails") {
  const auto against = [](std::string_view text, const std::function<void(Call&)>& misdeed) {
    return complaints(text, {"faulty", {reference_engine().routes.front(), spoilt(misdeed)}});
  };
  const std::string out =
      R"("out": {"dtype": "float64", "shape": [2, 2], "strides": [4, 2], "fill": [9]}, "operands")";
  const auto write_at = [](int at) {
    return [at](Call& call) { call.out->data<double>()[at] = 0; };
  };
  CHECK(against(edit(sound, "\"operands\"", out), write_at(2)).empty());
  CHECK_THAT(against(edit(sound, "\"operands\"", out), write_at(5)),
             ContainsSubstring("position 5 of out's storage changed from 9 to 0"));
  CHECK_THAT(against(edit(refused, "\"operands\"", out), write_at(2)),
             ContainsSubstring("position 2 of out's storage changed"));
  CHECK_THAT(against(sound, [](Call& call) { call.options.order = Order::column_major; }),
             ContainsSubstring("strides (1, 2)"));
  CHECK_THAT(against(edit(sound, "3, 2, 4]", R"(3, 2, 4], "atol": 1)"),
                     [](Call& call) { call.run_options.alpha = 1.125; }),
             ContainsSubstring("is 1.125, but had other bits through einsum: 1"));
}

TEST_CASE("reading outside an operand, or writing to it, is a memory fault") {
  const auto read_at = [](int at) {
    return [at](Call& call) { call.run_options.beta = call.operands[0].data<double>()[at]; };
  };
  CHECK_FALSE(crashes(read_at(3)));
  CHECK(crashes(read_at(4)));
  CHECK(crashes(read_at(-1)));
  CHECK(crashes([](Call& call) { *const_cast<double*>(call.operands[0].data<double>()) = 1; }));
}

TEST_CASE("unknown keys are refused at every level") {
  for (const std::string key : {"cases", "name", "shape", "expected"}) {
    expect(edit(sound, '"' + key, R"("colour": 1, ")" + key), "unknown key \"colour\"");
  }
  expect(edit(sound, "3, 2, 4]", R"(3, 2, 4], "tol": 1)"), "mine.json:4: cases[0].expected.tol");
  expect(edit(sound, R"("ij->ji")", R"({"inputs": [[0]], "out": []})"), "unknown key \"out\"");
  expect(edit(refused, "mentions", "mention"), "mine.json:3: cases[0].error.mention");
}

TEST_CASE("a malformed file says where") {
  expect("", "mine.json:1: the file is empty");
  expect("[]", "mine.json:1: expected an object");
  expect(sound.substr(0, sound.size() - 5), "mine.json:4: ");
  expect(R"({"version": 1, "cases": []})", "cases: the list is empty");
  expect(edit(sound, R"(["ij->ji"])", "[]"), "mine.json:2: cases[0].equations: the list is empty");
  expect(edit(sound, R"("version": 1)", R"("version": 7)"), "reads versions 1 to 6, not 7");
  expect(edit(sound, R"("equations")", R"("casting": "safe", "equations")"), "needs version 3");
  expect(edit(sound, R"("flip")", R"("flip", "name": "flop")"), "mine.json:2: duplicate key");
  expect(edit(sound, "}}]}", "}}," + std::string(sound.substr(sound.find('\n')))),
         "mine.json:5: cases[1].name: another case has this name");
  expect(edit(sound, R"("expected")", R"("out")"), "give either \"expected\" or \"error\"");
  expect(edit(sound, "float64", "double"), "mine.json:3: cases[0].operands[0].dtype: unknown");
  expect(edit(sound, "1, 2, 3, 4", "1, 2, 3"), "operands[0].data: expected 4 values, found 3");
  expect(edit(sound, "1, 2, 3, 4", "1, 2, 3, 4, 5"), "expected 4 values, found 5");
  expect(edit(sound, "1, 3, 2, 4", "1, 3, 2, 4, 5"), "expected.data: expected 4 values, found 5");
  expect(edit(sound, "1, 2, 3, 4", R"(1, 2, "NaN", 4)"), "operands[0].data[2]: expected a number");
  expect(edit(edit(sound, "float64", "int8"), "3, 4", "3, 128"), "outside the range of int8");
  expect(edit(edit(sound, "float64", "float16"), "3, 4", "3, 1e5"), "outside the range of float16");
}

TEST_CASE("an older file's refusals of formulas are retired, and its other refusals hold") {
  constexpr std::string_view division = R"({"version": 2, "cases": [{"name": "x",
   "equations": [{"program": "r[] = a[] / 2", "inputs": ["a"], "output": "r"}],
   "operands": [{"dtype": "int8", "shape": [], "data": [1]}], "error": {"kind": "equation"}}]})";
  const std::string accepted = "expected an error of kind equation, got";
  for (const char* formula : {"/ 2", "* (a[])", "** 2", "* exp(a[])", "> 0", "== 0"})
    CHECK(complaints(edit(division, "/ 2", formula)).empty());
  CHECK(complaints(edit(division, R"("version": 2)", R"("version": 3)")).empty());
  expect(edit(division, R"("version": 2)", R"("version": 4)"), accepted);
  expect(edit(division, "/ 2", "* conj (a[]) # not (a / 2)"), accepted);
  expect(edit(division, R"("r"}])", R"("r"}, ""])"), accepted);
  expect(edit(division, R"("kind": "equation")", R"("kind": "dtype")"), "of kind dtype, got");
}

TEST_CASE("an older file's refusals of subscripts are retired, and it has no sizes") {
  constexpr std::string_view shift = R"({"version": 4, "cases": [{"name": "x",
   "equations": [{"program": "r[i] = a[i+1,j]", "inputs": ["a"], "output": "r"}],
   "operands": [{"dtype": "int8", "shape": [2, 2], "fill": [1]}], "error": {"kind": "equation"}}]})";
  const std::string accepted = "expected an error of kind equation, got";
  for (const char* subscript : {"i+1,j", "i,0", "i 1", "1-i,j", "i*2,j", "a[i,j],j"})
    CHECK(complaints(edit(shift, "i+1,j", subscript)).empty());
  CHECK(complaints(edit(shift, "r[i] = a[i+1,j]", "a[i,i] += 1")).empty());
  expect(edit(shift, R"("version": 4)", R"("version": 5)"), accepted);
  expect(edit(shift, "a[i+1,j]", "2 * a[i,j2] + a[i,i] # a[i+1,j]"), accepted);
  expect(edit(shift, R"("r"}])", R"("r", "sizes": {"i": 1}}])"), "this key needs version 5");
  expect(edit(shift, R"("kind": "equation")", R"("kind": "index")"), "this kind needs version 5");
}

TEST_CASE("no file can make a view that leaves its storage") {
  const auto with = [](const std::string& keys) { return edit(sound, "3, 4]", "3, 4], " + keys); };
  expect(with(R"("strides": [3, 1])"), "expected 5 values, found 4");
  expect(with(R"("strides": [-2, 1])"), "reaches position -2");
  expect(with(R"("strides": [1])"), "one stride an axis");
  expect(with(R"("at": [[4, 0]])"), "position 4 is not among the 4");
  expect(edit(sound, R"("expected")",
              R"("out": {"dtype": "float64", "shape": [5], "shares": 0}, "expected")"),
         "out reaches past");
}

TEST_CASE("absurd nesting and sizes are refused at once") {
  const auto operand = [](const std::string& keys) {
    return edit(sound, R"([2, 2], "data": [1, 2, 3, 4])", keys + R"(, "fill": [1])");
  };
  expect(std::string(1'000'000, '['), "mine.json:1: nested deeper");
  expect(std::string(json::max_file_bytes + 1, ' '), "mine.json: larger than the limit");
  expect(operand("[100000, 100000]"), "mine.json:3: cases[0].operands[0]: needs 8e+10 bytes");
  expect(operand("[4294967296, 4294967296]"), "overflows 64 bits");
  expect(operand(R"([2, 2], "strides": [9223372036854775807, 1])"), "limit of 2^36");
  expect(operand(R"([2, 2], "copies": 18446744073709551615)"), "at most 1000000");
  expect(edit(sound, R"("ij->ji")", R"({"repeat": "i", "times": 1000000000000, "then": ""})"),
         "must give 1 to");
  expect(edit(operand(R"([1000000, 1000000], "strides": [0, 0])"), "ij->ji", "ij->"),
         "too many terms for the reference");
}

TEST_CASE("a byte-order mark and CRLF line ends change nothing") {
  for (const std::string& text : {std::string(sound), edit(sound, "3, 2, 4", "3, 2, 5"),
                                  edit(sound, "expected", "expects")}) {
    CHECK(complaints("\xEF\xBB\xBF" + edit(text, "\n", "\r\n")) == complaints(text));
  }
}

}  // namespace einloom::conformance
