// Promotion, and conversions between element types.

#include "core/numbers.hpp"

#include <algorithm>

#include "core/dtypes.hpp"
#include "core/scaling.hpp"
#include "support.hpp"

using namespace einloom;
using namespace einloom::detail;
using enum DType;

namespace {

/// Every finite pattern survives the round trip, and halfway to the next goes to the even one.
template <class Half>
void check_rounding(std::uint16_t infinity) {
  for (std::uint16_t bits = 0; bits < infinity; ++bits) {
    const auto next = static_cast<std::uint16_t>(bits + 1);
    const double value = widen(Half{bits});
    const double gap = next < infinity ? widen(Half{next}) - value
                                       : value - widen(Half{static_cast<std::uint16_t>(bits - 1)});
    const double tie = value + gap / 2;
    if (convert<Half>(value).bits != bits || convert<Half>(-value).bits != (bits | 0x8000) ||
        convert<Half>(tie).bits != (bits % 2 == 0 ? bits : next) ||
        convert<Half>(std::nextafter(tie, 0.0)).bits != bits ||
        convert<Half>(std::nextafter(tie, HUGE_VAL)).bits != next) {
      FAIL("wrong rounding near the pattern " << bits);
    }
  }
  CHECK(convert<Half>(1e300).bits == infinity);
  CHECK(convert<Half>(1e-300).bits == 0);
  CHECK(std::isinf(widen(Half{infinity})));
  CHECK(std::isnan(widen(convert<Half>(std::nan("")))));
}

}  // namespace

TEST_CASE("promotion is NumPy's, in whichever order the operands come", "[numbers]") {
  struct Rule {
    std::vector<DType> operands;
    DType result;
  };
  for (Rule rule : std::initializer_list<Rule>{
           {{boolean, boolean}, boolean},
           {{boolean, uint8}, uint8},
           {{int8, uint8}, int16},
           {{int64, uint32}, int64},
           {{int8, uint64}, float64},
           {{int8, float16}, float16},
           {{int16, float16}, float32},
           {{int32, float32}, float64},
           {{int8, uint8, float16}, float16},
           {{int16, uint16, float32}, float32},
           {{uint8, bfloat16}, bfloat16},
           {{float16, bfloat16, bfloat16}, float32},
           {{float16, complex64}, complex64},
           {{int32, complex64}, complex128},
           {{float64, complex64}, complex128},
       }) {
    std::sort(rule.operands.begin(), rule.operands.end());
    do {
      CHECK(name_of(promote(rule.operands)) == name_of(rule.result));
    } while (std::next_permutation(rule.operands.begin(), rule.operands.end()));
  }
}

TEST_CASE("each dtype's name and size match its element type", "[numbers]") {
  for (int index = 0; index < dtype_count; ++index) {
    const auto dtype = static_cast<DType>(index);
    CHECK((dtype_named(name_of(dtype)) == dtype));
    CHECK(visit_dtype(dtype, [](auto zero) { return sizeof zero; }) == size_of(dtype));
  }
  CHECK_FALSE(dtype_named("float128").has_value());
}

TEST_CASE("16-bit floats round to nearest, ties to even", "[numbers]") {
  CHECK(widen(Float16{0x0001}) == 0x1p-24F);
  CHECK(widen(Float16{0xbe00}) == -1.5F);
  CHECK(widen(Float16{0x7bff}) == 65504.0F);
  CHECK(widen(BFloat16{0x3fc0}) == 1.5F);
  check_rounding<Float16>(0x7c00);
  check_rounding<BFloat16>(0x7f80);
}

TEST_CASE("narrowing truncates, wraps and drops the imaginary part", "[numbers]") {
  CHECK(convert<std::int32_t>(-2.9) == -2);
  CHECK(convert<std::int8_t>(300.5F) == 44);
  CHECK(convert<std::uint16_t>(-1.0) == 65535);
  CHECK(convert<std::uint64_t>(0x1.8p63) == 0xc000000000000000);
  CHECK(convert<std::int64_t>(std::nan("")) == INT64_MIN);
  CHECK(convert<std::int64_t>(-1e300) == INT64_MIN);
  CHECK(convert<float>(std::complex<double>(2, 3)) == 2);
  CHECK(convert<BoolByte>(std::complex<float>(0, 1)).byte == 1);
  CHECK(convert<BoolByte>(256).byte == 1);
  CHECK(convert<BoolByte>(Float16{0x8000}).byte == 0);
  CHECK(convert<int>(BoolByte{255}) == 1);
}

TEST_CASE("alpha and beta must fit the compute dtype", "[numbers]") {
  CHECK(resolve_scaling({.alpha = INT64_MAX - 1}, int64, false).alpha.integer == INT64_MAX - 1);
  CHECK(resolve_scaling({.beta = -2.0}, int8, true).beta.integer == UINT64_MAX - 1);
  CHECK_REFUSED(dtype, "alpha is 0.5", resolve_scaling({.alpha = 0.5}, int32, false));
  CHECK_REFUSED(dtype, "beta is complex",
                resolve_scaling({.beta = std::complex(0.0, 1.0)}, float64, true));
  CHECK_REFUSED(argument, "needs out", resolve_scaling({.beta = 1}, float64, false));
}
