// Small calls take a way of their own, which must keep every promise of the general one.

#include <cfenv>
#include <einloom/einloom.hpp>

#include "plan/planned.hpp"
#include "support.hpp"

namespace einloom {
namespace {

using testing::elements;
using testing::Values;

TEST_CASE("a short run may overlap its operands, and takes alpha and beta", "[short]") {
  Values values{1, 2, 3, 4};
  const MutableView a(values.data(), {2, 2});
  const Plan plan("ik,kj->ij", {a.layout(), a.layout()});
  REQUIRE_FALSE(planned_of(plan).short_steps.empty());
  plan.run({a, a}, a);
  CHECK(values == Values{7, 10, 15, 22});
  einsum_into("ij->ji", {a}, a);
  CHECK(values == Values{7, 15, 10, 22});
  einsum_into("ij->ji", {a}, a, {.alpha = 2, .beta = 1});
  CHECK(values == Values{21, 35, 40, 66});
  CHECK_REFUSED(argument, "negative", plan.run({a, a}, {.threads = -1}));
}

TEST_CASE("a short run keeps the range, whatever flags it finds", "[short]") {
  const float numbers[] = {1e-25F, 1e30F};
  const View small(numbers, {1});
  const View large(numbers + 1, {1});
  const Plan plan("i,i,i->", {small.layout(), large.layout(), small.layout()},
                  {.path = Path{{0, 2}, {0, 1}}, .path_is_hint = true});
  REQUIRE_FALSE(planned_of(plan).short_steps.empty());
  std::feclearexcept(FE_ALL_EXCEPT);
  for (int run = 0; run < 2; ++run) {
    float result = 0;
    plan.run({small, large, small}, MutableView(&result, {}));
    CHECK(std::abs(result / 1e-20F - 1) < 1e-6F);
  }
}

TEST_CASE("a short program adds in place once, whatever flags it finds", "[short]") {
  Values values{1, 1, 1};
  const MutableView r(values.data(), {3});
  const Program program("r[i+1] += r[i]", {{"r", r.layout()}});
  volatile double tiny = 1e-200;
  tiny = tiny * tiny;
  program.run({r}, {r});
  CHECK(values == Values{1, 2, 2});
}

TEST_CASE("a program takes its tensors in order, or by name", "[short]") {
  Values x{1, 2};
  Values y{10, 20};
  Values both(4);
  const MutableView a(x.data(), {2});
  const MutableView b(y.data(), {2});
  const MutableView pair(both.data(), {2, 2});
  const Program program("sum[i] = b[i] + a[i]; gap[i] = b[i] - a[i]",
                        {{"a", a.layout()}, {"b", b.layout()}});
  CHECK(elements(program.run({b, a})[1]) == Values{9, 18});
  program.run({{"a", a}, {"b", b}}, {pair.slice(1), pair.slice(0)});
  CHECK(both == Values{9, 18, 11, 22});
  program.run(std::vector<View>{b, a}, {{"gap", pair.slice(full_extent, 0)}, {"sum", a}});
  CHECK(x == Values{11, 22});
  CHECK(both == Values{9, 18, 18, 22});
  CHECK_REFUSED(argument, "but 1 was given", program.run({a}));
  CHECK_REFUSED(argument, "need names", program.bind({a}));
  CHECK_THROWS_WITH(program.run({{"a", a}, {"c", b}}), ContainsSubstring("'c'"));
  CHECK_THROWS_WITH(program.run({b, a}, {pair.slice(0), pair.slice(0)}),
                    ContainsSubstring("overlap"));
}

}  // namespace
}  // namespace einloom
