#pragma once

// The arithmetic of a fixed-size einsum.

#include <complex>
#include <cstdint>
#include <type_traits>

namespace einloom::detail::fixed {

template <class T>
inline constexpr bool is_complex = false;
template <std::floating_point T>
inline constexpr bool is_complex<std::complex<T>> = true;

template <class T>
concept Number = std::is_arithmetic_v<T> || is_complex<T>;

template <class T>
struct RealPart {
  using Type = T;
};
template <class T>
struct RealPart<std::complex<T>> {
  using Type = T;
};

template <class Real, class... Scalars>
struct CommonReal {
  using Type = Real;
};
template <class Real, class First, class... Rest>
struct CommonReal<Real, First, Rest...> : CommonReal<Real, Rest...> {};
template <class Real, Number First, class... Rest>
struct CommonReal<Real, First, Rest...> {
  using Part = typename RealPart<First>::Type;
  using Next = std::common_type_t<std::conditional_t<std::is_same_v<Real, bool>, Part, Real>,
                                  std::conditional_t<std::is_same_v<Part, bool>, Real, Part>>;
  using Type = typename CommonReal<Next, Rest...>::Type;
};

/// Beside a scalar of the user's, a step among narrow integers or bools must not wrap.
template <class... Scalars>
using LeastReal = std::conditional_t<(Number<Scalars> && ...), bool, std::int64_t>;

template <class... Scalars>
using RealOfAll = typename CommonReal<LeastReal<Scalars...>, Scalars...>::Type;

/// What all the numbers among these scalars convert to, before any arithmetic.
template <class... Scalars>
using CommonNumber = std::conditional_t<(is_complex<Scalars> || ...),
                                        std::complex<RealOfAll<Scalars...>>, RealOfAll<Scalars...>>;

/// The type of `a * b` may be that of an expression, so it is asked only where neither will do.
template <class A, class B>
struct Product {
  using Type = std::remove_cvref_t<decltype(std::declval<A>() * std::declval<B>())>;
};
template <class A, class B>
  requires std::is_same_v<A, B> || Number<A> || Number<B>
struct Product<A, B> {
  using Type = std::conditional_t<Number<A>, B, A>;
};

template <class T>
concept Arithmetic = requires(const T& x) {
  T(x * x);
  T(x + x);
};

/// Whether a factor can scale elements of this type. 0.5 must not scale integers by 0.
template <class Factor, class T>
concept Scales = std::is_same_v<Factor, T> ||
                 (Number<Factor> && (std::is_integral_v<Factor> || !std::is_integral_v<T>) &&
                  (!is_complex<Factor> || !std::is_arithmetic_v<T>));

template <class To, class From>
constexpr To converted(const From& number) {
  using Part = typename RealPart<To>::Type;
  if constexpr (is_complex<From>) {
    return {static_cast<Part>(number.real()), static_cast<Part>(number.imag())};
  } else {
    return static_cast<Part>(number);
  }
}

/// A real factor of complex elements stays real.
template <class T, class Factor>
constexpr auto as_factor(const Factor& factor) {
  if constexpr (!Number<T>) {
    return factor;
  } else {
    return converted<std::conditional_t<is_complex<Factor>, T, typename RealPart<T>::Type>>(factor);
  }
}

/// Integers wrap in this, with no undefined behaviour.
template <class T>
using Unsigned = std::make_unsigned_t<decltype(T() + T())>;

template <class C, class A, class B>
[[gnu::always_inline]] constexpr C times(const A& a, const B& b) {
  if constexpr (std::is_same_v<C, bool>) {
    return a && b;
  } else if constexpr (std::is_integral_v<C>) {
    return static_cast<C>(static_cast<Unsigned<C>>(a) * static_cast<Unsigned<C>>(b));
  } else if constexpr (is_complex<C>) {
    return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
  } else {
    return C(a * b);
  }
}

template <class C>
[[gnu::always_inline]] constexpr C plus(const C& a, const C& b) {
  if constexpr (std::is_same_v<C, bool>) {
    return a || b;
  } else if constexpr (std::is_integral_v<C>) {
    return static_cast<C>(static_cast<Unsigned<C>>(a) + static_cast<Unsigned<C>>(b));
  } else {
    return C(a + b);
  }
}

template <class C>
[[gnu::always_inline]] constexpr C minus(const C& a, const C& b) {
  if constexpr (std::is_integral_v<C>) {
    return static_cast<C>(static_cast<Unsigned<C>>(a) - static_cast<Unsigned<C>>(b));
  } else {
    return C(a - b);
  }
}

template <class C, class Factor>
[[gnu::always_inline]] constexpr C scaled(const C& a, const Factor& factor) {
  if constexpr (std::is_integral_v<C>) {
    return times<C>(a, factor);
  } else {
    return C(a * as_factor<C>(factor));
  }
}

/// An integer divisor may be wider than the elements, or of another sign.
template <class C, class Divisor>
[[gnu::always_inline]] constexpr C divided(const C& a, const Divisor& divisor) {
  if constexpr (std::is_integral_v<C>) {
    const auto negated = [](auto x, bool negates) {
      return negates ? 0 - static_cast<std::uint64_t>(x) : static_cast<std::uint64_t>(x);
    };
    const auto is_negative = [](auto x) { return static_cast<double>(x) < 0; };
    return static_cast<C>(
        negated(negated(a, is_negative(a)) / negated(divisor, is_negative(divisor)),
                is_negative(a) != is_negative(divisor)));
  } else {
    return C(a / as_factor<C>(divisor));
  }
}

}  // namespace einloom::detail::fixed
