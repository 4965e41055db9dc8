// A float32 sum that takes its terms one by one stops at 2^24, and drifts long before.

#include <cmath>
#include <limits>

#include "calls.hpp"

using namespace einloom;
using namespace testing;

namespace {

/// Adds `number` for each of the entries, in rows of `width`, to a few places of a target.
void check_scatter(std::int64_t entries, std::int64_t width, std::int32_t places,
                   std::int32_t reached, bool is_sorted) {
  Tensor k(DType::int32, {entries});
  std::int32_t* const data = k.data<std::int32_t>();
  const std::int32_t apart = places / reached;
  const std::int64_t each = entries / reached;
  for (std::int64_t entry = 0; entry < entries; ++entry)
    data[entry] = static_cast<std::int32_t>(is_sorted ? entry / each : entry % reached) * apart;
  Tensor y(DType::float32, {places, width});
  std::vector<float> row(width);
  const View x(row.data(), Layout(DType::float32, {entries, width}, {0, 1}));
  // Rows that overlap take little memory, and are no broadcast that a plan could take out.
  std::vector<float> numbers(entries + width);
  const View distinct(numbers.data(), Layout(DType::float32, {entries, width}, {1, 1}));

  for (const View& source : {distinct, x}) {
    const Program program("y[k[n], f] += x[n, f]",
                          {{"y", y.layout()}, {"k", k.layout()}, {"x", source.layout()}});
    for (const float number : {1.0F, 0.1F}) {
      CAPTURE(entries, width, places, reached, is_sorted, number, source.layout().strides()[0]);
      std::ranges::fill(numbers, number);
      std::ranges::fill(row, number);
      std::fill_n(y.data<float>(), y.size(), 0.0F);
      program.run({{"y", y}, {"k", k}, {"x", source}}, {{"y", y}});
      const double sum = number * static_cast<double>(each);
      const float* const found = y.data<float>();
      double worst = 0;
      for (std::int64_t place = 0; place < reached; ++place) {
        for (const float element : std::span(found + place * apart * width, width))
          worst = std::max(worst, std::abs(element - sum));
      }
      CHECK(worst <= 4 * (std::sqrt(each) + 1) * std::numeric_limits<float>::epsilon() * sum);
      CHECK(std::count(found, found + y.size(), 0.0F) == (places - reached) * width);
    }
  }
}

}  // namespace

TEST_CASE("2^25 entries in a few places stay within the error bound", "[long]") {
  const auto [places, reached, is_sorted] = GENERATE(table<int, int, bool>(
      {{1, 1, true}, {4, 4, false}, {1 << 22, 1, true}, {1 << 22, 2, false}, {1 << 22, 2, true}}));
  check_scatter(1 << 25, 1, places, reached, is_sorted);
}

TEST_CASE("long scatters of rows stay within the error bound", "[long]") {
  const auto [places, is_sorted] =
      GENERATE(table<int, bool>({{2, false}, {1 << 18, false}, {1 << 18, true}}));
  check_scatter(1 << 22, 20, places, 2, is_sorted);
}

TEST_CASE("a long sum of gathered elements stays within the error bound", "[long]") {
  constexpr std::int64_t entries = 1 << 25;
  const std::vector<float> x(3, 0.1F);
  const Tensor k = indices({entries}, 3, Spread::sorted);
  const Program program("y[] = x[k[n]]", {{"x", {DType::float32, {3}}}, {"k", k.layout()}});
  const float found = *program.run({{"x", View(x.data(), {3})}, {"k", k}})[0].data<float>();
  const double sum = double{x[0]} * entries;
  CHECK(std::abs(found - sum) <=
        4 * (std::sqrt(entries) + 1) * std::numeric_limits<float>::epsilon() * sum);
}
