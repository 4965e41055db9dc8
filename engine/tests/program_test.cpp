// What only the C++ interface of programs has. The conformance suite holds their results.

#include <einloom/einloom.hpp>
#include <einloom/reference.hpp>

#include "support.hpp"

using namespace einloom;
using testing::elements;
using testing::small_numbers;

namespace {

struct Chain {
  const char* text = "t[i,j] = a[i,k] * a[j,k] + x[i]; r[i] = t[i,j] * t[j,i]";
  Tensor a = small_numbers({20, 6}, 1);
  Tensor x = small_numbers({20}, 2);
  std::map<std::string, View> inputs{{"a", a}, {"x", x}};
  Program program{text, {{"a", a.layout()}, {"x", x.layout()}}};
  testing::Values expected = elements(reference::run_program(text, inputs)[0]);
};

template <class Call>
std::string refusal_of(const Call& call) {
  try {
    call();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace

TEST_CASE_METHOD(Chain, "a program knows its names and layouts", "[program]") {
  CHECK(program.inputs() == std::vector<std::string>{"a", "x"});
  CHECK(program.output_layouts() == std::vector{x.layout()});
  CHECK(program.gradient("r", {"a"}).inputs().back() == "d_r");
  CHECK(elements(program.bind({{"a", a}}).run({{"x", x}})[0]) == expected);
  CHECK(elements(program.run(inputs)[0]) == expected);
}

TEST_CASE_METHOD(Chain, "a program runs in the caller's workspace", "[program]") {
  std::vector<std::byte> workspace(program.workspace_bytes());
  REQUIRE(workspace.size() >= std::size_t{20} * 20 * size_of(a.dtype()));
  CHECK(elements(program.run(inputs, {.workspace = workspace})[0]) == expected);
  CHECK(std::ranges::count(workspace, std::byte{}) < std::ssize(workspace));
  workspace.pop_back();
  CHECK(refusal_of([&] {
          program.run(inputs, {.workspace = workspace});
        }).starts_with("the workspace has"));
}

TEST_CASE_METHOD(Chain, "a program refuses other layouts, and scaling", "[program]") {
  const Tensor other = small_numbers({21}, 2);
  CHECK(refusal_of([&] { program.run({{"a", a}, {"x", other}}); }).starts_with("the input 'x' is"));
  CHECK(refusal_of([&] { program.bind({{"x", other}}); }).starts_with("the input 'x' is"));
  CHECK(refusal_of([&] {
          program.run(inputs, {.alpha = 2});
        }).starts_with("a program takes no alpha"));
}

TEST_CASE("a program refuses an integer that it would round, at each run and in bind",
          "[program]") {
  std::int64_t times[] = {1, 2};
  double rates[] = {1, 1};
  const View t(times, {2});
  const MutableView r(rates, {2});
  const char* text = "r[i] = r[i] * t[i]";
  const Program step(text, {{"r", r.layout()}, {"t", t.layout()}});
  step.run({{"r", r}, {"t", t}}, {{"r", r}});
  times[1] = (std::int64_t{1} << 53) + 1;
  CHECK_REFUSED(dtype, "9007199254740993", step.run({{"r", r}, {"t", t}}, {{"r", r}}));
  CHECK_REFUSED(dtype, "'t' holds", step.bind({{"t", t}}));
  CHECK(rates[1] == 2);
}
