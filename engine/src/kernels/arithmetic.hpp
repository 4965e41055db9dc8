#pragma once

// Arithmetic on vectors of real or complex elements. Complex numbers stay interleaved: a kernel
// sums re(a) * b and im(a) * b apart, and joins the two when it is done.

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

/// Every other element of two vectors, starting from element `Odd`.
template <int ElementLanes, int Odd>
struct EveryOther {
  static constexpr int source(int lane) {
    return (2 * (lane / ElementLanes) + Odd) * ElementLanes + lane % ElementLanes;
  }
};

template <int Lanes>
struct Alternate {
  static constexpr int source(int lane) { return lane % 2 == 0 ? 0 : Lanes; }
};

template <class IsaType, class Lane, bool IsComplex>
struct Elements : Vectors<IsaType, Lane> {
  using Isa = IsaType;
  using T = Lane;
  using Base = Vectors<Isa, T>;
  using typename Base::V;

  static constexpr bool is_complex = IsComplex;
  static constexpr auto arithmetic = static_cast<Arithmetic>(
      (std::is_integral_v<T> ? 4 : 0) + (IsComplex ? 2 : 0) + (sizeof(T) == 8 ? 1 : 0));
  static constexpr int parts = IsComplex ? 2 : 1;
  static constexpr int per_vector = Base::lanes / parts;

  static V pairs(T real, T imag) {
    return shuffle<Alternate<Base::lanes>>(Base::broadcast(real), Base::broadcast(imag));
  }

  /// re(x) or im(x) in both lanes of each element.
  template <int Part>
  static V part(V x) {
    if constexpr (IsComplex) return shuffle<RepeatPart<Part>>(x, x);
    return x;
  }

  static V swapped(V x) { return shuffle<SwapParts>(x, x); }

  /// The sums of neighbouring elements of x, then of y.
  static V add_neighbours(V x, V y) {
    return shuffle<EveryOther<parts, 0>>(x, y) + shuffle<EveryOther<parts, 1>>(x, y);
  }

  static V times(const Factor& factor, V x) {
    if constexpr (std::is_integral_v<T>) {
      return Base::broadcast(static_cast<T>(factor.integer)) * x;
    } else {
      const V product = Base::broadcast(static_cast<T>(factor.real)) * x;
      if (!IsComplex || factor.imag == 0) return product;
      const auto imag = static_cast<T>(factor.imag);
      return Base::multiply_add(pairs(-imag, imag), swapped(x), product);
    }
  }

  /// Applies any update to the masked lanes at `c`.
  static void update(const BlockOperands& operands, V sum, std::byte* c, std::uint32_t mask) {
    const bool whole = mask == Base::all_lanes;
    const auto old = [&] { return whole ? Base::load(c) : Base::load(c, mask); };
    if (operands.update >= Update::scale) sum = times(operands.alpha, sum);
    if (operands.update == Update::add) sum += old();
    if (operands.update == Update::scale_and_add) sum += times(operands.beta, old());
    if (whole) {
      Base::store(c, sum);
    } else {
      Base::store(c, sum, mask);
    }
  }
};

}  // namespace
}  // namespace einloom::detail
