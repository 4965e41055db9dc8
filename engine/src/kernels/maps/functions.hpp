#pragma once

// Functions of real vectors, within 4 units in the last place. A lane's bits do not depend on its
// neighbours. A lane that the vector code is not accurate for goes to the C library.

#include "core/operators.hpp"
#include "kernels/families.hpp"
#include "kernels/vector.hpp"

namespace einloom::detail {
namespace {

// NOLINTBEGIN(misc-redundant-expression): only a NaN differs from itself.
template <class Isa, class T>
struct Functions {
  using Ops = Vectors<Isa, T>;
  using V = typename Ops::V;
  static constexpr bool is_double = sizeof(T) == 8;
  using Int = std::conditional_t<is_double, std::int64_t, std::int32_t>;
  using Bits = Raw<std::make_unsigned_t<Int>, Isa::bytes>;

  static constexpr int fraction_bits = is_double ? 52 : 23;
  static constexpr int bias = is_double ? 1023 : 127;
  static constexpr T infinity = __builtin_inff();
  static constexpr T least_normal = is_double ? 0x1p-1022 : 0x1p-126;

  /// Adding it rounds to a whole number, which the sum's low bits then hold.
  static constexpr T rounder = is_double ? 0x1.8p52 : 0x1.8p23;

  // The first part is short, so its whole multiples are exact.
  static constexpr T ln2_high = is_double ? 0x1.62e42feep-1 : 0x1.62e4p-1;
  static constexpr T ln2_low = is_double ? 0x1.a39ef35793c76p-33 : 0x1.7f7d1cp-20;

  static V of(T value) { return Ops::broadcast(value); }

  /// xsimd 8 leaves it to the compiler whether AVX-512 rounds once or twice.
  static V fma(V x, V y, V z) {
    if constexpr (requires { Isa::fused(x, y, z); }) return Isa::fused(x, y, z);
    return Ops::multiply_add(x, y, z);
  }

  static V abs(V x) { return V(Bits(x) & ~Bits(of(-0.0))); }
  static V with_sign_of(V x, V magnitude) {
    return V(Bits(magnitude) ^ (Bits(x) & Bits(of(-0.0))));
  }

  /// Keeps the compiler from fusing a product with the sum that reads it.
  static V rounded(V x) {
#if defined(__x86_64__)
    __asm__("" : "+v"(x));
#else
    __asm__("" : "+w"(x));
#endif
    return x;
  }

  /// Of every other coefficient, the constant one first.
  template <class... Rest>
  static V alternate(V x, double first, double /*skipped*/ = 0, Rest... rest) {
    if constexpr (sizeof...(rest) == 0) {
      return of(static_cast<T>(first));
    } else {
      return fma(alternate(x, rest...), x, of(static_cast<T>(first)));
    }
  }

  /// The even and the odd powers apart, which halves the wait.
  template <class... Rest>
  static V polynomial(V x, double first, Rest... rest) {
    return fma(alternate(x * x, rest...), x, alternate(x * x, first, rest...));
  }

  template <class Scalar>
  [[gnu::noinline, gnu::cold]] static V by_lanes(V is_hard, V x, V y, V easy, Scalar scalar) {
    for (int lane = 0; lane < Ops::lanes; ++lane) {
      if (is_hard[lane] != 0) easy[lane] = static_cast<T>(scalar(x[lane], y[lane]));
    }
    return easy;
  }

  /// `scalar` computes the lanes in which `is_hard` is not 0, in float64.
  template <class Scalar>
  static V mended(V is_hard, V x, V y, V easy, Scalar scalar) {
    if (Ops::any(is_hard)) [[unlikely]]
      return by_lanes(is_hard, x, y, easy, scalar);
    return easy;
  }

  /// x = whole * ln 2 + rest.
  struct Reduced {
    V whole;
    V rest;

    explicit Reduced(V x)
        : whole(fma(x, of(1.4426950408889634), of(rounder)) - rounder),
          rest(fma(whole, of(-ln2_low), fma(whole, of(-ln2_high), x))) {}
  };

  /// (exp(r) - 1 - r) / r^2 for |r| <= ln(2) / 2, as it is interpolated at Chebyshev's points.
  static V exp_remainder(V r) {
    if constexpr (is_double) {
      return polynomial(r, 0.5000000000000001, 0.16666666666666669, 0.04166666666662399,
                        0.008333333333329484, 0.001388888891728396, 0.00019841269865091555,
                        2.4801521186860744e-05, 2.7557265861784396e-06, 2.762014031259617e-07,
                        2.51014709588459e-08);
    } else {
      return polynomial(r, 0.5, 0.166665768, 0.0416665499, 0.00836320388, 0.00139267116);
    }
  }

  /// 2 to a whole power that is a normal number.
  static V two_to(V whole) { return V((Bits(whole + rounder) + bias) << fraction_bits); }

  /// x * 2^whole, rounded once.
  static V scaled(V x, V whole) {
    if constexpr (requires { Isa::scaled(x, whole); }) {
      return Isa::scaled(x, whole);
    } else {
      const V half = rounded(fma(whole, of(0.5), of(rounder))) - rounder;
      return rounded(x * two_to(half)) * two_to(whole - half);
    }
  }

  static V exp_of(const Reduced& x) {
    return scaled(fma(fma(exp_remainder(x.rest), x.rest, of(1)), x.rest, of(1)), x.whole);
  }

  /// A NaN stays.
  static V clamped(V x, T least, T most) {
    const V above = least > x ? of(least) : x;
    return most < above ? of(most) : above;
  }

  static V exp(V x) {
    constexpr T vanishing = is_double ? -746 : -104;
    // An underflow takes some CPUs a hundred cycles, so masked lanes are spared it.
    const V power = exp_of(Reduced(x < vanishing ? V{} : (-vanishing < x ? of(-vanishing) : x)));
    return x < vanishing ? V{} : power;
  }

  /// For |x| up to 80.
  static V moderate_expm1(V x) {
    const Reduced reduced(x);
    const V power = two_to(reduced.whole);
    const V small = fma(reduced.rest * reduced.rest, exp_remainder(reduced.rest), reduced.rest);
    return fma(power, small, power - 1);
  }

  static V expm1(V x) {
    const V easy = moderate_expm1(clamped(x, -80, 80));
    return mended(x > 80 ? x : V{}, x, x, x == 0 ? x : easy,
                  [](double a, double) { return __builtin_expm1(a); });
  }

  static V tanh(V x) {
    const V less = moderate_expm1(clamped(2 * abs(x), 0, 40));
    return with_sign_of(x, less / (less + 2));
  }

  /// A positive normal x = 2^whole * (1 + rest), where 1 + rest is within a factor of sqrt(2) of 1.
  struct Split {
    V whole;
    V rest;

    explicit Split(V x) {
      const Bits exponent =
          (Bits(x) + (Bits(of(1)) - Bits(of(0.7071067811865476)))) >> fraction_bits;
      whole = V(exponent + Bits(of(rounder))) - (rounder + bias);
      rest = V(Bits(x) - ((exponent - bias) << fraction_bits)) - 1;
    }
  };

  /// (log((1 + s) / (1 - s)) - 2s) / s^3, for the square of an s that a `Split` gives. As above.
  static V log_remainder(V square) {
    if constexpr (is_double) {
      return polynomial(square, 0.6666666666666666, 0.4000000000000088, 0.28571428570801954,
                        0.22222222392089008, 0.18181795600060793, 0.15386241881938595,
                        0.13268714792348096, 0.1308723619665962);
    } else {
      return polynomial(square, 0.666666666, 0.40000122, 0.285508026, 0.233309641);
    }
  }

  /// Of a positive normal x, plus a small `correction`. With s = f / (2 + f), 2s is f - sf.
  static V normal_log(V x, V correction) {
    const auto [whole, f] = Split(x);
    const V s = f / (2 + f);
    const V square = s * s;
    const V small =
        fma(s, fma(square, log_remainder(square), -f), fma(whole, of(ln2_low), correction));
    return fma(whole, of(ln2_high), f + small);
  }

  static V unless_normal(V x) { return x >= least_normal ? (x < infinity ? V{} : of(1)) : of(1); }

  static V log(V x) {
    const V easy = x == 0 ? of(-infinity) : normal_log(x, V{});
    return mended(x == 0 ? V{} : unless_normal(x), x, x, easy,
                  [](double a, double) { return __builtin_log(a); });
  }

  static V log1p(V x) {
    const V sum = 1 + x;
    const V easy = sum == 1 ? x : normal_log(sum, (x - (sum - 1)) / sum);
    return mended(unless_normal(sum), x, x, easy,
                  [](double a, double) { return __builtin_log1p(a); });
  }

  /// The logarithm is carried in two numbers, which takes a fused multiply-add.
  static V power(V x, V y) {
    const auto scalar = [](double a, double b) { return __builtin_pow(a, b); };
    if constexpr (Isa::id == InstructionSet::sse2) return by_lanes(of(1), x, y, x, scalar);
    const auto [whole, f] = Split(abs(x));
    const V divisor = 2 + f;
    const V inverse = 1 / divisor;
    const V s = rounded(f * inverse);
    const V s_low = fma(-s, f - (divisor - 2), fma(-s, divisor, f)) * inverse;
    const V square = s * s;
    const V leading = rounded(whole * ln2_high);
    const V first = leading + 2 * s;
    const V rest = (2 * s - (first - leading)) +
                   fma(s * square, log_remainder(square),
                       fma(whole, of(ln2_low), s_low * fma(of(2), square, of(2))));
    const V high = first + rest;
    const V product = rounded(y * high);
    const V low = fma(y, rest - (high - first), fma(y, high, -product));
    constexpr T largest = is_double ? 700 : 85;
    Reduced reduced(clamped(product, -largest, largest));
    reduced.rest += low;
    const V magnitude = exp_of(reduced);

    const V shifted = y + rounder;
    const V easy = V(Bits(magnitude) ^ (Bits(x) & Bits(shifted) << (8 * sizeof(T) - 1)));
    V is_hard = x < 0 ? (shifted - rounder == y ? unless_normal(-x) : of(1)) : unless_normal(x);
    is_hard = abs(y) <= 32 ? (abs(product) < largest ? is_hard : of(1)) : of(1);
    return mended(is_hard, x, y, easy, scalar);
  }

  /// The sine of x plus so many quarter turns, but for the lanes that it marks as hard.
  static V easy_sine(V x, Bits quarters, V& is_hard) {
    const V shifted = rounded(fma(x, of(0.6366197723675814), of(rounder)));
    const V turns = shifted - rounder;
    // With no fused multiply-add, the parts of pi / 2 must be short, to have exact multiples.
    constexpr bool fuses = Isa::id != InstructionSet::sse2;
    const auto rest = [&](auto... parts) {
      V left = x;
      ((left = fma(turns, of(static_cast<T>(-parts)), left)), ...);
      return left;
    };
    const V r = !fuses ? (is_double ? rest(0x1.921fb544p0, 0x1.0b4611a6p-34, 0x1.3198a2e037073p-69)
                                    : rest(0x1.92p0, 0x1.fb4p-12, 0x1.444p-24, 0x1.68c234p-39))
                : is_double
                    ? rest(0x1.921fb54442d18p0, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110)
                    : rest(0x1.921fb6p0, -0x1.777a5cp-25, -0x1.ee59dap-50);
    const V square = r * r;
    const V sum = fma(r * square,
                      is_double ? polynomial(square, -0.16666666666666666, 0.008333333333330887,
                                             -0.0001984126983666588, 2.755731605459391e-06,
                                             -2.5051121875169608e-08, 1.5917412836707387e-10)
                                : polynomial(square, -0.166666646, 0.0083327423, -0.000195866053),
                      r);
    const V odd = x == 0 ? x : sum;
    const V even =
        fma(square,
            is_double ? polynomial(square, -0.5, 0.04166666666666664, -0.0013888888888880567,
                                   2.4801587293531266e-05, -2.7557315510146373e-07,
                                   2.087587785361131e-09, -1.1367476269782768e-11)
                      : polynomial(square, -0.5, 0.0416666504, -0.00138875759, 2.44620746e-05),
            of(1));
    const Bits quarter = Bits(shifted) + quarters;
    const Bits takes_even = -(quarter & 1);
    const V easy = V(((Bits(even) & takes_even) | (Bits(odd) & ~takes_even)) ^
                     (quarter & 2) << (8 * sizeof(T) - 2));
    constexpr T largest = fuses ? (is_double ? 1e12 : 2.5e5) : (is_double ? 1e6 : 1e4);
    constexpr T least_rest = is_double ? 0x1p-40 : 0x1p-14;
    is_hard = abs(x) < largest ? (abs(r) < least_rest ? turns : V{}) : of(1);
    return easy;
  }

  template <int Quarters>
  static V sine(V x) {
    V is_hard{};
    const V easy = easy_sine(x, Bits{} + Quarters, is_hard);
    return mended(is_hard, x, x, easy, [](double a, double) {
      return Quarters == 0 ? __builtin_sin(a) : __builtin_cos(a);
    });
  }

  /// In float64, xsimd's is up to 68 units off. Both polynomials are interpolated as above.
  static V erf(V x) {
    const V size = clamped(abs(x), 0, 6);
    if constexpr (!is_double) return x == x ? with_sign_of(x, Ops::erf(size)) : x;
    const V small =
        fma(size,
            polynomial(size * size, 0.12837916709551256, -0.37612638903183543, 0.11283791670945006,
                       -0.02686617064323777, 0.0052239776071164225, -0.0008548325975389692,
                       0.00012055294904839707, -1.492473690741966e-05, 1.6447424703317362e-06,
                       -1.6208483801871705e-07, 1.3720064546777686e-08, -7.795898827002142e-10),
            size);
    const V tail = polynomial((size - 3) / (size + 3), 0.17900115118138996, -0.32623356004303716,
                              0.24560380171233195, -0.15011593650078744, 0.07166583719774874,
                              -0.024392499318273194, 0.004269136347508256, 0.0007077464443901538,
                              -0.0005970623517093284, 4.525472635483354e-05, 6.406182073530546e-05,
                              -1.284889451252353e-05, -8.008021319412685e-06, 2.023603179641757e-06,
                              1.2801900862962662e-06);
    return with_sign_of(
        x, size < 1 ? small : fma(-tail, exp_of(Reduced(rounded(-size * size))), of(1)));
  }

  /// NaN if either is.
  static V maximum(V x, V y) { return x != x ? x : (x > y ? x : y); }
  static V minimum(V x, V y) { return x != x ? x : (x < y ? x : y); }

  static V finite_or_zero(V x) { return abs(x) < infinity ? x : V{}; }

  static V logaddexp(V x, V y) {
    const V larger = maximum(x, y);
    return larger + log1p(exp(abs(larger) < infinity ? -abs(x - y) : V{}));
  }

  template <Op Kind>
  static V apply(V x, V y, V z) {
    if constexpr (Kind == Op::load) return x;
    if constexpr (Kind == Op::negate) return -x;
    if constexpr (Kind == Op::exp) return exp(x);
    if constexpr (Kind == Op::log) return log(x);
    if constexpr (Kind == Op::log1p) return log1p(x);
    if constexpr (Kind == Op::expm1) return expm1(x);
    if constexpr (Kind == Op::sqrt) return Ops::sqrt(x);
    if constexpr (Kind == Op::tanh) return tanh(x);
    if constexpr (Kind == Op::erf) return erf(x);
    if constexpr (Kind == Op::sin) return sine<0>(x);
    if constexpr (Kind == Op::cos) return sine<1>(x);
    if constexpr (Kind == Op::abs) return abs(x);
    if constexpr (Kind == Op::add) return x + y;
    if constexpr (Kind == Op::subtract) return x - y;
    if constexpr (Kind == Op::multiply) return x * y;
    if constexpr (Kind == Op::divide) return x / y;
    if constexpr (Kind == Op::power) return power(x, y);
    if constexpr (Kind == Op::less) return x < y ? of(1) : V{};
    if constexpr (Kind == Op::less_equal) return x <= y ? of(1) : V{};
    if constexpr (Kind == Op::equal) return x == y ? of(1) : V{};
    if constexpr (Kind == Op::not_equal) return x != y ? of(1) : V{};
    if constexpr (Kind == Op::maximum) return maximum(x, y);
    if constexpr (Kind == Op::minimum) return minimum(x, y);
    if constexpr (Kind == Op::scale) return x == 0 ? V{} : (y == 0 ? (x == x ? V{} : x) : x * y);
    if constexpr (Kind == Op::logaddexp) return logaddexp(x, y);
    if constexpr (Kind == Op::where) return x != 0 ? y : z;
    if constexpr (Kind == Op::mark) return x == y ? z : (x != x ? z : of(infinity));
  }
};
// NOLINTEND(misc-redundant-expression)

}  // namespace
}  // namespace einloom::detail
