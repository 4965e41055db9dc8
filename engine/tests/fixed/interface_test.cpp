#include <climits>
#include <cmath>
#include <einloom/einloom.hpp>
#include <einloom/fixed.hpp>

#include "../support.hpp"

namespace einloom {
namespace {

/// It has no default value, and no arithmetic but `+` and `*`.
struct Dual {
  constexpr Dual(double given_value, double given_slope) : value(given_value), slope(given_slope) {}

  friend constexpr Dual operator+(Dual x, Dual y) { return {x.value + y.value, x.slope + y.slope}; }
  friend constexpr Dual operator*(Dual x, Dual y) {
    return {x.value * y.value, x.slope * y.value + x.value * y.slope};
  }
  friend constexpr Dual operator*(double x, Dual y) { return {x * y.value, x * y.slope}; }
  friend constexpr Dual operator*(Dual x, double y) { return y * x; }

  double value;
  double slope;
};

constexpr Fixed<int, 2, 2> square{1, 2, 3, 4};
constexpr double wide[2][3] = {{1, 2, 3}, {4, 5, 6}};

static_assert(std::is_aggregate_v<Fixed<double, 3, 3>> && sizeof(Fixed<double, 3, 3>) == 72);
static_assert(einsum<"ik,kj->ij">(square, square) == Fixed<int, 2, 2>{7, 10, 15, 22});
static_assert(einsum<"ii">(square) == 5);
static_assert(einsum<"ij,jk->ki">(square, wide)(2, 1) == 33);
static_assert(einsum<"ab,bc,cd,de,ef,fg,gh,ha">(square, square, square, square, square, square,
                                                square, square) == 693'857);
static_assert(2 * square - square == square && square + -square == Fixed<int, 2, 2>{});
static_assert(einsum<"i,i">(std::array{INT_MAX, 1}, std::array{2, 2}) == 0);
static_assert(einsum<"i,i">(Fixed<Dual, 1>{Dual(3, 1)}, Fixed<Dual, 1>{Dual(3, 1)}).slope == 6);

static_assert((Fixed<int, 1>{INT_MAX} + Fixed<int, 1>{1}) == -Fixed<int, 1>{INT_MIN});
static_assert((Fixed<std::uint8_t, 1>{200} / 300)(0) == 0 && (Fixed<int, 1>{-4} / 2U)(0) == -2);
static_assert(einsum<"i,i,->">(Fixed<std::uint8_t, 2>{200, 200}, Fixed<std::uint8_t, 2>{200, 200},
                               Dual(1, 0))
                  .value == 80'000);

template <class Factor, class Tensor>
concept Scales = requires(Factor factor, Tensor tensor) { factor* tensor; };
static_assert(Scales<double, Fixed<float, 2>> && !Scales<double, Fixed<int, 2>>);
static_assert(std::is_convertible_v<Fixed<int, 2>&, MutableView> &&
              !std::is_constructible_v<View, Fixed<int, 2>>);

TEST_CASE("numbers of several types convert before any arithmetic") {
  const Fixed<std::int8_t, 3> hundreds{100, 100, 100};
  CHECK(einsum<"i,->">(hundreds, 1.0) == 300);
  CHECK(einsum<"i->">(hundreds) == std::int8_t{44});
  const std::complex<float> z[] = {{0, 1}, {0, 1}, {1, 0}};
  const auto sums = einsum<"ij,j">(wide, z);
  static_assert(std::is_same_v<decltype(sums), const Fixed<std::complex<double>, 2>>);
  CHECK(sums(1) == std::complex<double>(6, 9));
}

TEST_CASE("dual numbers and vectors are scalars") {
  const Fixed<Dual, 3> x{Dual(1, 1), Dual(2, 0), Dual(3, 0)};
  const Dual energy = einsum<"ij,j,ik,k">(wide, x, wide, x);
  CHECK(energy.value == 14 * 14 + 32 * 32);
  CHECK(einsum<"j,ij->i">(x, wide)(1).value == 32);
  CHECK(energy.slope == 2 * (14 * 1 + 32 * 4));

  using Pair [[gnu::vector_size(16)]] = double;
  const Pair batch[2] = {{1, 10}, {2, 20}};
  const auto sums = einsum<"ij,i->j">(wide, batch);
  CHECK(sums(2)[0] == 15);
  CHECK(sums(2)[1] == 150);
}

TEST_CASE("an operand may also take the result") {
  Fixed<double, 2, 2> f{1, 2, 3, 4};
  f = einsum<"ki,kj->ij">(f, f);
  CHECK(f == Fixed<double, 2, 2>{10, 14, 14, 20});
  f = (f / 2 + f * 0.5) - f;
  CHECK(f == Fixed<double, 2, 2>{});
}

TEST_CASE("no zero is skipped") {
  const Fixed<double, 1, 3> row{0, 1, 1};
  const Fixed<double, 3, 3> matrix{INFINITY, 1, 1};
  const auto product = einsum<"ik,kj">(row, matrix);
  CHECK(std::isnan(product(0, 0)));
  CHECK(product(0, 2) == 0);
}

TEST_CASE("a Fixed is a view") {
  Fixed<int, 2, 2> turned{};
  einsum_into("ij->ji", {einsum<"ij">(square)}, turned);
  CHECK(turned == Fixed<int, 2, 2>{1, 3, 2, 4});
  CHECK(einsum("ij,ij", square, turned).item<int>() == 29);
  CHECK((std::ostringstream() << turned).str() == "[[1, 3],\n [2, 4]]");
}

}  // namespace
}  // namespace einloom
