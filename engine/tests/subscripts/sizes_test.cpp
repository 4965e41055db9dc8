// The sizes that labels get from subscripts and from the option.

#include <einloom/einloom.hpp>

#include "../support.hpp"

using namespace einloom;

namespace {

using Sizes = std::map<std::string, std::int64_t>;

/// Its inputs are those of x (10), w (3), a (4, 6) and k (5) that it reads.
Dims shape_of(const std::string& text, const Sizes& sizes = {}) {
  std::map<std::string, Layout> inputs{{"x", {DType::float64, {10}}},
                                       {"w", {DType::float64, {3}}},
                                       {"a", {DType::float64, {4, 6}}},
                                       {"k", {DType::int32, {5}}}};
  std::erase_if(inputs, [&](const auto& x) { return text.find(x.first + "[") == text.npos; });
  return Program(text, inputs, {.sizes = sizes}).output_layouts().back().shape();
}

}  // namespace

TEST_CASE("a label gets the largest size that keeps its subscripts in range", "[notation]") {
  const auto [text, shape] = GENERATE(table<std::string, Dims>({
      {"y[i] = x[i+1] - x[i]", {9}},
      {"y[i] = x[i+9]", {1}},
      {"y[i] = x[i+10]", {0}},
      {"y[i] = x[3*i]", {4}},
      {"y[i] = x[3*i+1]", {3}},
      {"y[i] = x[4-i]", {5}},
      {"y[i] = x[9-4*i]", {3}},
      {"y[i] = x[2*i+r] * w[r]", {4}},
      {"y[i] = x[i-r+2] * w[r]", {8}},
      {"y[i] = x[i+1] * w[i]", {3}},
      {"y[i] = x[i+0] + w[i+0]", {3}},
      {"y[i] = a[i+0, 2*i]", {3}},
      {"y[i,j] = a[i+1, j] - a[i, j]", {3, 6}},
      {"y[n] = x[k[n+1]] - x[k[n]]", {4}},
      {"y[n,r] = x[k[n] + r] * w[r]", {5, 3}},
      {"t[i] = x[i+1] - x[i]; y[i] = t[i+1] - t[i]", {8}},
      {"w[i] += x[i+1] - x[i]", {3}},
      {"x[2*i] += w[i]", {10}},
  }));
  CAPTURE(text);
  CHECK(shape_of(text) == shape);
}

TEST_CASE("a size that is not unique is asked for", "[notation]") {
  const std::string pool = "y[i] = x[2*i + r]";
  CHECK_REFUSED(shape, R"('i' and 'r' are not unique; give the option sizes={"r")", shape_of(pool));
  CHECK(shape_of(pool, {{"r", 2}}) == Dims{5});
  CHECK(shape_of(pool, {{"r", 3}}) == Dims{4});
  CHECK(shape_of(pool, {{"r", 11}}) == Dims{0});
  CHECK(shape_of(pool, {{"i", 2}, {"r", 2}}) == Dims{2});
  CHECK_REFUSED(shape, "reaches 10", shape_of(pool, {{"i", 5}, {"r", 3}}));
  CHECK_REFUSED(shape, "nothing gives label 'r' a size", shape_of("y[n] = x[k[n] + r]"));
  CHECK_REFUSED(shape, "nothing gives label 'i' a size", shape_of("y[i] = x[i - i]"));
}

TEST_CASE("the option serves only where no axis gives a size", "[notation]") {
  CHECK(shape_of("y[i] = x[i]", {{"i", 10}}) == Dims{10});
  CHECK(shape_of("t[i] = x[i]; y[i] = t[i+0]", {{"i", 2}}) == Dims{2});
  CHECK(shape_of("y[i,j] = x[i]", {{"j", 7}}) == Dims{10, 7});
  CHECK_REFUSED(shape, "but sizes gives it 2", shape_of("y[i] = x[i]", {{"i", 2}}));
  CHECK_REFUSED(argument, "no label", shape_of("y[i] = x[i]", {{"x", 10}}));
  CHECK_REFUSED(argument, "the size -1", shape_of("y[i] = x[i+0]", {{"i", -1}}));
}

TEST_CASE("huge sizes and multiples do not wrap into range", "[notation]") {
  for (const std::int64_t size : {(std::int64_t{1} << 24) + 1, INT64_MAX}) {
    CHECK_REFUSED(shape, "reaches", shape_of("y[] = x[1099511627776*i]", {{"i", size}}));
    CHECK_REFUSED(shape, "reaches -", shape_of("y[] = x[9 - 1099511627776*i]", {{"i", size}}));
  }
  CHECK(shape_of("y[i] = x[1099511627776*i]") == Dims{1});
}

TEST_CASE("subscripts do not go with a stripped exponent", "[notation]") {
  CHECK_REFUSED(argument, "every subscript must be a label",
                Program("y[i] = x[i+1]", {{"x", {DType::float64, {3}}}}, {.strip_exponent = true}));
}
