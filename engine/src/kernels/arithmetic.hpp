#pragma once

// Arithmetic on vectors of real or complex elements. Complex numbers stay interleaved: a kernel
// sums re(a) * b and im(a) * b apart, and joins the two when it is done.

#include <tuple>

#include "kernels/block.hpp"
#include "kernels/vector.hpp"

namespace einloom::detail {
namespace {

struct SwapParts {
  static constexpr int source(int lane) { return lane ^ 1; }
};

template <int Part>
struct RepeatPart {
  static constexpr int source(int lane) { return (lane & ~1) + Part; }
};

template <int Lanes>
struct Alternate {
  static constexpr int source(int lane) { return lane % 2 == 0 ? 0 : Lanes; }
};

/// Lane i holds bit i.
template <class Word, int... Lane>
consteval auto lane_bits(std::integer_sequence<int, Lane...> /*all*/) {
  return Raw<Word, sizeof(Word) * sizeof...(Lane)>{Word{1} << Lane...};
}

/// In the order of `Arithmetic`.
template <Arithmetic Kind>
using LaneOf = std::tuple_element_t<
    static_cast<int>(Kind),
    std::tuple<float, double, float, double, std::uint32_t, std::uint64_t, float, double, float,
               double, std::uint8_t, std::uint16_t, std::uint8_t>>;

/// A bool is any byte until it is stored, so AND is the minimum.
template <class IsaType, Arithmetic Kind>
struct Elements : Vectors<IsaType, LaneOf<Kind>> {
  using Isa = IsaType;
  using T = LaneOf<Kind>;
  using Base = Vectors<Isa, T>;
  using typename Base::V;
  using Plain = Elements;

  static constexpr Arithmetic arithmetic = Kind;
  static constexpr bool is_complex =
      Kind == Arithmetic::complex64 || Kind == Arithmetic::complex128;
  static constexpr bool is_boolean = Kind == Arithmetic::boolean;
  static constexpr bool is_tropical = detail::is_tropical(Kind);
  static constexpr bool is_minimum =
      Kind == Arithmetic::min_float32 || Kind == Arithmetic::min_float64;
  static constexpr int parts = is_complex ? 2 : 1;
  static constexpr int per_vector = Base::lanes / parts;

  // What an input format other than the plain one changes.
  static constexpr InputFormat format = InputFormat::plain;
  static constexpr int widening = 1;
  static V load_b(const std::byte* from) { return Base::load(from); }
  static V load_b(const std::byte* from, std::uint32_t mask) { return Base::load(from, mask); }
  static V load_first_b(const std::byte* from, std::int64_t bytes) {
    return Base::load_first(from, bytes);
  }

  static V pairs(T real, T imag) {
    return shuffle<Alternate<Base::lanes>>(Base::broadcast(real), Base::broadcast(imag));
  }

  /// re(x) or im(x) in both lanes of each element.
  template <int Part>
  static V part(V x) {
    if constexpr (is_complex) return shuffle<RepeatPart<Part>>(x, x);
    return x;
  }

  static V swapped(V x) { return shuffle<SwapParts>(x, x); }

  /// The empty sum.
  static V zero() {
    if constexpr (is_tropical)
      return Base::broadcast(is_minimum ? __builtin_inff() : -__builtin_inff());
    return V{};
  }

  /// The processor's maximum keeps a NaN in `sum`, but drops one in `term` unless `Careful`.
  template <bool Careful = true>
  static V add(V sum, V term) {
    if constexpr (is_boolean) {
      return sum | term;
    } else if constexpr (is_tropical) {
      const V best = is_minimum ? (term < sum ? term : sum) : (term > sum ? term : sum);
      if constexpr (!Careful) return best;
      // NOLINTNEXTLINE(misc-redundant-expression): true in the lanes that are NaN.
      return term != term ? Base::broadcast(__builtin_nanf("")) : best;
    } else {
      return sum + term;
    }
  }

  template <bool Careful = true>
  static V multiply_add(V x, V y, V sum) {
    if constexpr (is_boolean) return sum | (x < y ? x : y);
    if constexpr (is_tropical) return add<Careful>(sum, x + y);
    return Base::multiply_add(x, y, sum);
  }

  /// For a masked load of terms, whose other lanes must add nothing.
  static V padded(V loaded, std::uint32_t mask) {
    if constexpr (is_tropical) {
      using Word = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
      constexpr auto bits = lane_bits<Word>(std::make_integer_sequence<int, Base::lanes>{});
      return (bits & static_cast<Word>(mask)) != 0 ? loaded : zero();
    }
    return loaded;
  }

  static V storable(V x) {
    if constexpr (is_boolean) return multiply_add(x, Base::broadcast(1), V{});
    return x;
  }

  static V times(const Factor& factor, V x) {
    if constexpr (is_boolean) {
      return factor.integer != 0 ? x : V{};
    } else if constexpr (std::is_integral_v<T>) {
      return Base::broadcast(static_cast<T>(factor.integer)) * x;
    } else {
      const V product = Base::broadcast(static_cast<T>(factor.real)) * x;
      if (!is_complex || factor.imag == 0) return product;
      const auto imag = static_cast<T>(factor.imag);
      return Base::multiply_add(pairs(-imag, imag), swapped(x), product);
    }
  }

  /// What an update that scales makes of a sum. `old` loads c, and is called only if that is read.
  template <class Old>
  static V scaled(const BlockOperands& operands, V sum, const Old& old) {
    sum = times(operands.alpha, sum);
    if (operands.update == Update::scale_and_add) sum = add(sum, times(operands.beta, old()));
    return storable(sum);
  }

  /// The same for any update.
  template <class Old>
  static V updated(const BlockOperands& operands, V sum, const Old& old) {
    if (operands.update >= Update::scale) return scaled(operands, sum, old);
    return storable(operands.update == Update::add ? add(sum, old()) : sum);
  }
};

/// With conjugation as signs s and t, (x + s*i*y) * (u + t*i*v) is
/// (1, t) * (xu, xv) + (-st, s) * (yv, yu).
template <class E>
struct Signs {
  explicit Signs(const BlockOperands& operands) {
    if constexpr (E::is_complex) {
      const typename E::T s = operands.conjugate_a ? -1 : 1;
      const typename E::T t = operands.conjugate_b ? -1 : 1;
      of_real = E::pairs(1, t);
      of_imag = E::pairs(-s * t, s);
    }
  }

  typename E::V of_real{};
  typename E::V of_imag{};
};

/// `Count` vector sums of products, or without `a`, of b alone.
template <class E, bool HasA, int Count>
struct Sums {
  using V = typename E::V;
  static constexpr int parts = HasA ? E::parts : 1;

  [[gnu::always_inline]] Sums() {
#pragma GCC unroll 32
    for (int index = 0; index < parts * Count; ++index)
      of[index / Count][index % Count] = E::zero();
  }

  /// Each part of a in every lane, from one element or from a vector of them.
  struct Parts {
    V of[2];
  };

  static Parts broadcast(const std::byte* element) {
    const auto* lanes = reinterpret_cast<const typename E::T*>(element);
    return {{E::broadcast(lanes[0]), E::broadcast(lanes[parts - 1])}};
  }

  static Parts spread(V a) { return {{E::template part<0>(a), E::template part<1>(a)}}; }

  /// Adds a times each of `b` to the sums from `first` on.
  template <bool Careful = true, int Columns>
  void add(int first, const Parts& a, const V (&b)[Columns]) {
#pragma GCC unroll 8
    for (int index = 0; index < parts * Columns; ++index) {
      V& sum = of[index / Columns][first + index % Columns];
      sum = HasA ? E::template multiply_add<Careful>(a.of[index / Columns], b[index % Columns], sum)
                 : E::add(sum, b[index % Columns]);
    }
  }

  void add(const Sums& other) {
#pragma GCC unroll 32
    for (int index = 0; index < parts * Count; ++index) {
      V& sum = of[index / Count][index % Count];
      sum = E::add(sum, other.of[index / Count][index % Count]);
    }
  }

  void join(const Signs<E>& signs, V* results) const {
#pragma GCC unroll 32
    for (int index = 0; index < Count; ++index) {
      results[index] = of[0][index];
      // Which of two zeros wins may depend on the alignment, and adding 0 gives both one sign.
      if constexpr (E::is_tropical) results[index] += V{};
      if constexpr (E::is_complex) results[index] *= signs.of_real;
      if constexpr (parts == 2)
        results[index] = E::multiply_add(E::swapped(of[1][index]), signs.of_imag, results[index]);
    }
  }

  V of[parts][Count];
};

inline const Slot* end(Slots slots) { return slots.first + slots.count; }

}  // namespace
}  // namespace einloom::detail
