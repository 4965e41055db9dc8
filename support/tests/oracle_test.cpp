// The oracle of formulas must refuse what is a little wrong, and waive only what rounding decides.

#include <cmath>

#include "catch.hpp"
#include "oracle/elements.hpp"
#include "oracle/program.hpp"

namespace einloom::oracle {
namespace {

Expectation expectation_of(const std::string& formula, std::vector<double> x) {
  const View input(x.data(), {std::ssize(x)});
  return std::move(expect_outputs(formula, {{"x", input}}, Match::within_bound)[0]);
}

/// Whether a scalar result may lie so many numbers above the reference's.
bool accepts_units_off(const Expectation& expectation, int units) {
  double result = load(expectation.expected(), 0).real();
  while (units-- > 0) result = std::nextafter(result, HUGE_VAL);
  return !expectation.fault_in(View(&result, expectation.expected().shape()));
}

TEST_CASE("operations that IEEE 754 fixes must be exact") {
  const Expectation expectation = expectation_of("y[i] = sqrt(x[i] / 3 + 0.1) * x[i] - 1", {0.7});
  CHECK(accepts_units_off(expectation, 0));
  CHECK(!accepts_units_off(expectation, 1));
}

TEST_CASE("a function may be a few units off, and passes that on") {
  const Expectation alone = expectation_of("y[i] = exp(x[i])", {0.01});
  CHECK(accepts_units_off(alone, 4));
  CHECK(!accepts_units_off(alone, 7));
  const Expectation cancelled = expectation_of("t[i] = exp(x[i]); y[i] = t[i] - 1", {0.01});
  CHECK(accepts_units_off(cancelled, 4 * 128));
  CHECK(!accepts_units_off(cancelled, 7 * 128));
}

TEST_CASE("a sum is exact where no order rounds") {
  CHECK(!accepts_units_off(expectation_of("y[] = sum[i](abs(x[i]))", {1, -2, 3}), 1));
  const Expectation rounded = expectation_of("y[] = sum[i](abs(x[i]))", {0.1, -0.2, 0.3});
  CHECK(accepts_units_off(rounded, 2));
  CHECK(!accepts_units_off(rounded, 30));
}

TEST_CASE("only elements that rounding decides are waived") {
  CHECK(expectation_of("y[i] = sin(x[i]) < x[i]", {1e-9, 0.5, 0, NAN}).waived() == 1);
  CHECK(expectation_of("y[i] = 1 / (sin(x[i]) - x[i])", {1e-9, 0.5, 0}).waived() == 1);
  CHECK(expectation_of("y[] = argmin[i](exp(x[i]))", {1e-17, 2e-17, 1}).waived() == 1);
  CHECK(expectation_of("y[] = argmin[i](x[i])", {1, 1, 2}).waived() == 0);
  CHECK(expectation_of("y[i] = abs(x[i]) * x[j]", {HUGE_VAL, -1}).waived() == 1);
  CHECK(expectation_of("y[i] = where(x[i] > 0, log(x[i]), 0)", {-1, 0, 2}).waived() == 0);
}

}  // namespace
}  // namespace einloom::oracle
