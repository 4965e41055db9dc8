// Views of containers, spans and types like std::mdspan.

#include "einloom/views.hpp"

#include <array>
#include <deque>
#include <span>

#include "einloom/einloom.hpp"
#include "support.hpp"
#include "viewable.hpp"

using namespace einloom;
using namespace einloom::testing;

namespace {

/// The members of std::mdspan that a view uses, since C++20 has none.
template <class T, std::size_t axes, bool strided = true, class Reference = T&>
struct Mdspan {
  using reference = Reference;
  static constexpr std::size_t rank() { return axes; }
  static constexpr bool is_always_strided() { return strided; }
  T* const& data_handle() const { return handle; }
  int extent(std::size_t axis) const { return extents.at(axis); }
  int stride(std::size_t axis) const { return strides.at(axis); }
  auto mapping() const {
    return [this](auto... /*zeros*/) { return origin; };
  }

  T* handle;
  std::array<int, axes> extents;
  std::array<int, axes> strides;
  int origin = 0;
};

static_assert(writable<Values&> && writable<std::array<int, 2>&> && writable<float (&)[3]>);
static_assert(writable<std::span<float>> && writable<const std::span<float>&>);
static_assert(writable<Mdspan<float, 2>> && writable<const Mdspan<float, 2>&>);
static_assert(read_only<const Values&> && read_only<std::span<const float>>);
static_assert(read_only<Mdspan<const float, 2>>);

// These would dangle.
static_assert(refused<Values> && refused<const Values> && refused<std::array<int, 2>>);

// These have no strided elements of a dtype.
static_assert(refused<std::vector<bool>&> && refused<std::deque<float>&> && refused<float*&>);
static_assert(refused<std::vector<long double>&> && refused<std::vector<Values>&>);
static_assert(refused<Mdspan<float, 2, false>> && refused<Mdspan<float, 2, true, float>>);

}  // namespace

TEST_CASE("a container or span is viewed in place, at rank 1 or in a shape", "[views]") {
  const Values values{1, 2, 3, 4, 5, 6};
  CHECK(view(values).data() == values.data());
  CHECK(view(values).layout() == Layout(DType::float64, {6}));

  Values sums(2);
  einsum_into("ij,j->i", {view(values, {2, 3}), view(std::span(values).first(3))},
              mutable_view(sums));
  CHECK(sums == Values{14, 32});

  std::array<float, 6> transposed{};
  einsum_into("ij->ji", {view(values, {2, 3})}, mutable_view(transposed, {3, 2}));
  CHECK(transposed == std::array<float, 6>{1, 4, 2, 5, 3, 6});

  const Values none;
  CHECK(elements(einsum("i->", view(none))) == Values{0});
}

TEST_CASE("a shape must have as many elements as its container", "[views]") {
  Values values(6);
  CHECK_REFUSED(shape, "has 8 elements, but the container has 6", view(values, {2, 4}));
  CHECK_REFUSED(shape, "has 1 elements, but the container has 6", mutable_view(values, {}));
}

TEST_CASE("an mdspan keeps its extents, strides and origin", "[views]") {
  Values values{1, 2, 3, 4, 5, 6};
  const Mdspan<const double, 2> columns{values.data(), {3, 2}, {1, 3}};
  CHECK(elements(einsum("ij", view(columns))) == Values{1, 4, 2, 5, 3, 6});
  CHECK(elements(einsum("", view(Mdspan<double, 0>{&values[2], {}, {}}))) == Values{3});

  const Mdspan<double, 1> odd_places{values.data(), {3}, {2}, 1};
  einsum_into("ij->i", {view(columns)}, mutable_view(odd_places));
  CHECK(values == Values{1, 5, 3, 7, 5, 9});
}
