// Calls that overwrite what they read, and the floating-point state around any call.

#include <cfenv>
#include <stdexcept>

#include "einloom/einloom.hpp"
#include "support.hpp"

namespace einloom::testing {
namespace {

constexpr std::int64_t side = 700;

Tensor filled(double value, const Dims& shape = {side, side}) {
  Tensor tensor(DType::float64, shape);
  std::fill_n(tensor.data<double>(), tensor.size(), value);
  return tensor;
}

bool is_all(const Tensor& tensor, double value) {
  return std::ranges::count(elements(tensor), value) == tensor.size();
}

}  // namespace

TEST_CASE("a call in place that has begun to write is not cancelled", "[in_place]") {
  const Tensor ones = filled(1);
  Tensor x = filled(1);
  int calls = 0;
  RunOptions options{.threads = GENERATE(1, 2),
                     .progress = [&](double share) { return share == 0 || ++calls == 0; }};
  double wanted = side + 1;

  SECTION("with beta") {
    options.beta = 1;
    einsum_into("ij,jk->ik", {ones, ones}, x, {}, options);
  }
  SECTION("on an operand") {
    einsum_into("ij,jk->ik", {ones, x}, x, {}, options);
    wanted = side;
  }
  SECTION("in a program") {
    const Program step("x[i,k] += a[i,j] * a[j,k]", {{"a", ones.layout()}, {"x", x.layout()}});
    step.run({{"a", ones}, {"x", x}}, {{"x", x}}, options);
  }
  CHECK(calls > 0);
  CHECK(is_all(x, wanted));
}

TEST_CASE("a call in place is cancelled until it writes", "[in_place]") {
  const Tensor ones = filled(1);
  Tensor x = filled(5, {});
  CHECK_REFUSED(cancelled, "cancelled",
                einsum_into("ij,jk,kl,li->", {ones, ones, ones, ones}, x, {},
                            {.beta = 1, .progress = [](double) { return false; }}));
  CHECK(is_all(x, 5));
}

TEST_CASE("what a callback throws waits for the end of a call in place", "[in_place]") {
  const Tensor ones = filled(1);
  Tensor x = filled(1);
  const auto throwing = [](double) -> bool { throw std::length_error("stop"); };
  CHECK_THROWS_AS(einsum_into("ij,jk->ik", {ones, ones}, x, {}, {.beta = 1, .progress = throwing}),
                  std::length_error);
  CHECK(is_all(x, side + 1));
}

TEST_CASE("the caller's flags neither mislead a run nor are lost", "[in_place]") {
  const Tensor scale = filled(0x1p-700, {side});
  const Tensor matrix = filled(0x1p700);
  const Plan plan("i,ij,i->ij", {scale.layout(), matrix.layout(), scale.layout()});
  const auto clearing = [](double) { return std::feclearexcept(FE_ALL_EXCEPT), true; };
  CHECK(is_all(plan.run({scale, matrix, scale}, {.progress = clearing}), 0x1p-700));

  const Tensor ones = filled(1, {side});
  std::feclearexcept(FE_ALL_EXCEPT);
  const volatile double large = 1e300;
  const volatile double infinite = large * large;
  const Tensor result = plan.run({ones, matrix, ones});
  CHECK(std::fetestexcept(FE_OVERFLOW | FE_UNDERFLOW) == FE_OVERFLOW);
  CHECK(is_all(result, 0x1p700));
  static_cast<void>(infinite);
}

}  // namespace einloom::testing
