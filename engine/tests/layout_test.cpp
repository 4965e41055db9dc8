// Shapes, strides, views and tensors.

#include <array>
#include <numeric>

#include "core/geometry.hpp"
#include "support.hpp"

using namespace einloom;
using namespace einloom::detail;

static_assert(!std::is_constructible_v<MutableView, const float*, Dims>);
static_assert(!std::is_constructible_v<MutableView, View>);
static_assert(!std::is_convertible_v<const Tensor&, MutableView>);
static_assert(!std::is_copy_constructible_v<Tensor>);
static_assert(dtype_of<long>() == dtype_of<long long>());
static_assert(dtype_of<const unsigned short>() == DType::uint16);

TEST_CASE("dims come from any integers, and keep them past the inline room", "[layout]") {
  CHECK(Dims{std::size_t{2}, short{3}} == Dims(std::array{2U, 3U}));
  CHECK(Dims{}.empty());
  for (const int count : {8, 9, 40}) {
    std::vector<std::int64_t> values(count);
    std::iota(values.begin(), values.end(), 5);
    const Dims dims(values);
    CHECK(std::vector(dims.begin(), dims.end()) == values);
  }
}

TEST_CASE("dense layouts have the usual strides", "[layout]") {
  CHECK(Layout(DType::int8, {2, 3, 4}).strides() == Dims{12, 4, 1});
  CHECK(column_major(DType::int8, {2, 3, 4}).strides() == Dims{1, 2, 6});
  CHECK(Layout(DType::int8, {}).size() == 1);
  CHECK(Layout(DType::int8, {2, 0}).size() == 0);
}

TEST_CASE("layouts compare by all that addresses or changes an element", "[layout]") {
  const Layout plain(DType::complex64, {1, 3});
  CHECK(plain == Layout(DType::complex64, {1, 3}, {-99, 1}));
  CHECK(plain != Layout(DType::complex64, {1, 3}, {3, 2}));
  CHECK(plain != Layout(DType::float64, {1, 3}));
  CHECK(plain != plain.conj());
  CHECK(plain == plain.conj().conj());
  CHECK_FALSE(Layout(DType::float32, {3}).conj().conjugated());
  CHECK(Layout(DType::int8, {0, 3}) == Layout(DType::int8, {0, 3}, {7, 7}));
}

TEST_CASE("impossible layouts are refused", "[layout]") {
  constexpr std::int64_t huge = std::int64_t{1} << 40;
  CHECK_REFUSED(shape, "negative", Layout(DType::int8, {2, -1}));
  CHECK_REFUSED(shape, "one stride an axis", Layout(DType::int8, {2, 3}, {1}));
  CHECK_REFUSED(limit, "rank 65", Layout(DType::int8, std::vector<int>(65, 1)));
  CHECK_REFUSED(limit, "overflows", Layout(DType::int8, {huge, huge}));
  CHECK_REFUSED(limit, "overflows", Layout(DType::int8, {2}, {INT64_MIN}));
  CHECK_REFUSED(dtype, "99", Layout(static_cast<DType>(99), {2}));
  CHECK_REFUSED(memory, "cannot allocate", Tensor(DType::float64, {huge, 1024}));
}

TEST_CASE("extents and overlap follow strides of either sign", "[layout]") {
  const Extent extent = extent_of(Layout(DType::int32, {2, 3}, {-10, 2}));
  CHECK(extent.begin == -40);
  CHECK(extent.end == 20);

  const std::array<std::byte, 16> bytes{};
  CHECK(extents_meet(&bytes[0], {0, 9}, &bytes[8], {0, 4}));
  CHECK_FALSE(extents_meet(&bytes[0], {0, 8}, &bytes[8], {0, 4}));
  CHECK(extents_meet(&bytes[8], {-1, 4}, &bytes[0], {0, 8}));
  CHECK_FALSE(extents_meet(&bytes[0], {0, 16}, &bytes[8], {}));

  CHECK(may_overlap_itself(Layout(DType::int8, {2, 3}, {0, 1})));
  CHECK(may_overlap_itself(Layout(DType::int8, {2, 3}, {2, 1})));
  CHECK_FALSE(may_overlap_itself(Layout(DType::int8, {2, 3}, {-3, 1})));
  CHECK_FALSE(may_overlap_itself(Layout(DType::int8, {1, 3}, {0, 2})));
}

TEST_CASE("a view checks its pointer and its element type", "[layout]") {
  std::array<float, 4> values{};
  const View view = MutableView(values.data(), {2, 2});
  CHECK(view.data<float>() == values.data());
  CHECK_REFUSED(dtype, "holds float32, not int32", view.data<int>());
  CHECK_REFUSED(argument, "null", View(nullptr, DType::float32, {2}));
  CHECK(View(nullptr, DType::float32, {0}).size() == 0);
  const void* odd = reinterpret_cast<const char*>(values.data()) + 1;
  CHECK_REFUSED(argument, "aligned to 4", View(odd, DType::float32, {2}));
}

TEST_CASE("a tensor owns all that its strides reach, and keeps it when moved", "[layout]") {
  Tensor tensor(Layout(DType::int32, {100}, {-2}));
  int* first = tensor.data<int>();
  first[-198] = 7;
  CHECK(reinterpret_cast<std::uintptr_t>(first - 198) % 64 == 0);
  const Tensor moved = std::move(tensor);
  CHECK(moved.data<int>()[-198] == 7);
}
