#include "check.hpp"

#include <cmath>
#include <limits>

#include "catch.hpp"
#include "einloom/reference.hpp"
#include "operands.hpp"
#include "oracle/expectation.hpp"

namespace einloom::bench {
namespace {

TEST_CASE("each way of checking passes a right result and refuses a wrong one") {
  const auto [budget, checked] = GENERATE(table<double, std::string>(
      {{1e6, "all elements"}, {800, "10 samples"}, {40, "2 samples of a window"}}));
  const Equation equation = "bik,bkj->bji";
  const std::vector<Layout> layouts{{DType::float32, {1, 6, 40}}, {DType::float32, {3, 40, 7}}};
  const auto tensors = random_operands(detail::bind_problem(equation, layouts, {}), layouts);
  const std::vector<View> operands = views_of(tensors);

  float damage = 0;
  const auto engine = [&](Operands given) {
    Tensor result = reference::einsum(equation, given, {.order = Order::column_major});
    result.data<float>()[result.size() - 1] += damage;
    return result;
  };
  const Tensor right = engine(operands);
  CHECK(check_result(equation, operands, right, engine, budget) == checked);
  damage = 1e-3F;
  const Tensor wrong = engine(operands);
  CHECK_THROWS_WITH(check_result(equation, operands, wrong, engine, budget),
                    ContainsSubstring("element (2, 6, 5) is"));
}

TEST_CASE("the tolerance is the stated bound") {
  // Four terms that cancel: 4 x (sqrt(4) + 2 operands) x epsilon x 4.
  const std::array<float, 4> signs{1, -1, 1, -1};
  const std::array<float, 4> ones{1, 1, 1, 1};
  const std::array operands{View(signs.data(), {4}), View(ones.data(), {4})};
  const auto accepts = [&](oracle::Match match, float value) {
    return !oracle::Expectation("i,i", operands, match).fault_in(View(&value, {}));
  };
  CHECK(accepts(oracle::Match::within_bound, 64 * std::numeric_limits<float>::epsilon()));
  CHECK_FALSE(accepts(oracle::Match::within_bound, 65 * std::numeric_limits<float>::epsilon()));
  CHECK_FALSE(accepts(oracle::Match::within_bound, NAN));
  CHECK_FALSE(accepts(oracle::Match::within_bound, INFINITY));
  CHECK(accepts(oracle::Match::exact, -0.0F));
  CHECK_FALSE(accepts(oracle::Match::exact, std::numeric_limits<float>::denorm_min()));
}

}  // namespace
}  // namespace einloom::bench
