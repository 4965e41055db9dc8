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

/// Of `text` on x, y = {0, 0} and an index array k.
Expectation indexed(const std::string& text, std::vector<double> x, std::vector<std::int16_t> k,
                    const ProgramOptions& options = {}) {
  const std::vector<double> y(2);
  std::map<std::string, View> inputs{{"x", View(x.data(), {std::ssize(x)})}};
  if (!k.empty()) inputs.emplace("k", View(k.data(), {std::ssize(k)}));
  if (text.find("+=") != std::string::npos) inputs.emplace("y", View(y.data(), {2}));
  return std::move(expect_outputs(text, inputs, Match::within_bound, options)[0]);
}

bool accepts_moved(const Expectation& expectation, std::int64_t place, double distance) {
  Tensor result = row_major_copy(expectation.expected());
  result.data<double>()[place] += distance;
  return !expectation.fault_in(result);
}

TEST_CASE("a gather passes on each element's own error") {
  CHECK(!accepts_moved(indexed("y[n] = x[k[n]]", {0.1, 0.7}, {1}), 0, 0x1p-53));
  const Expectation found = indexed("t[i] = exp(x[i]); y[n] = t[k[n]]", {0, 0.01}, {1, 0});
  CHECK(accepts_moved(found, 0, 0x1p-52));
  CHECK(!accepts_moved(found, 1, 0x1p-52));
}

TEST_CASE("a scatter's bound counts the entries that reach each place") {
  // Both places get 1, from 1 entry and from 10,000.
  std::vector<double> x(10'001, 1e-4);
  std::vector<std::int16_t> k(x.size(), 1);
  x[0] = 1.0000001;
  k[0] = 0;
  const Expectation found = indexed("y[k[n]] += x[n]", x, k);
  CHECK(accepts_moved(found, 1, 300 * 0x1p-52));
  CHECK(!accepts_moved(found, 1, 500 * 0x1p-52));
  CHECK(!accepts_moved(found, 0, 20 * 0x1p-52));
  CHECK(!accepts_moved(indexed("y[k[n]] += x[n]", {0.1, 0.2}, {1, 1}), 0, 1e-300));
  CHECK(!accepts_moved(indexed("y[k[n]] += x[n]", {1, 2}, {1, 1}), 1, 0x1p-51));
}

TEST_CASE("what follows an argmin that rounding decides is waived") {
  const std::string least = "m[] = argmin[i](exp(x[i])); ";
  CHECK(indexed(least + "z[] = x[m[]]", {1e-17, 2e-17}, {}).waived() == 1);
  CHECK(indexed(least + "y[m[]] += 1", {1e-17, 2e-17}, {}).waived() == 2);
  CHECK(indexed(least + "y[m[]] += 1", {1, 2}, {}).waived() == 0);
}

TEST_CASE("a scatter of maxima is exact, and one of logarithms nearly") {
  const auto in = [](Semiring semiring) {
    return indexed("y[k[n]] += x[n]", {0.1, 0.7}, {1, 1}, {.semiring = semiring});
  };
  CHECK(!accepts_moved(in(Semiring::max_plus), 1, 0x1p-53));
  CHECK(accepts_moved(in(Semiring::log), 1, 4 * 0x1p-52));
  CHECK(!accepts_moved(in(Semiring::log), 1, 100 * 0x1p-52));
}

}  // namespace
}  // namespace einloom::oracle
