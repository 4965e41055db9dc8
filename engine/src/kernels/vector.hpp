#pragma once

// What kernels know of vectors. An `Isa` supplies the xsimd architecture, the register count and
// the masked loads and stores that xsimd lacks before version 14.
//
// Everything in the kernel headers has internal linkage: the linker must never pick a copy built
// with wide instructions for use by another file.

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#if defined(__AVX__)
// GCC 12 warns about the placeholders in its own header, wherever xsimd's functions use them.
#pragma GCC diagnostic push
#if !defined(__clang__)
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <immintrin.h>
#pragma GCC diagnostic pop
#endif

#include <xsimd/xsimd.hpp>

#include "kernels/lookahead.hpp"

namespace einloom::detail {
namespace {

template <class T, int Bytes>
struct RawVector {
  typedef T type __attribute__((vector_size(Bytes)));  // NOLINT(modernize-use-using): for GCC.
};

/// The compiler's own vector type, for shuffles, whose xsimd names differ between versions.
template <class T, int Bytes>
using Raw = typename RawVector<T, Bytes>::type;

template <class V>
[[gnu::always_inline]] inline V load_bytes(const void* from) {
  V value;
  __builtin_memcpy(static_cast<void*>(&value), from, sizeof value);
  return value;
}

template <class V>
[[gnu::always_inline]] inline void store_bytes(void* to, V value) {
  __builtin_memcpy(to, &value, sizeof value);
}

/// From `Least` to twice `Piece` bytes, as two pieces that may overlap.
template <std::size_t Piece, std::size_t Least>
void copy_part(const std::byte* from, std::byte* to, std::size_t bytes) {
  if constexpr (Piece > Least) {
    if (bytes < Piece) return copy_part<Piece / 2, Least>(from, to, bytes);
  }
  __builtin_memcpy(to, from, Piece);
  __builtin_memcpy(to + bytes - Piece, from + bytes - Piece, Piece);
}

[[gnu::always_inline]] inline void tick(Lookahead& lookahead, int lines) {
  if (lines == 0) return;
  const std::uintptr_t* next = lookahead.next;
  const std::uintptr_t* const stop = lookahead.end - next < lines ? lookahead.end : next + lines;
  // One loop for both caches, since every kernel holds a copy.
  const bool into_l1 = lookahead.into_l1;
  for (; next != stop; ++next) {
    const auto* line = load_bytes<const void*>(next);
    into_l1 ? __builtin_prefetch(line, 0, 3) : __builtin_prefetch(line, 0, 2);
  }
  lookahead.next = stop;
}

template <class Pick, class V, int... Lane>
[[gnu::always_inline]] inline V shuffle(V x, V y, std::integer_sequence<int, Lane...> /*lanes*/) {
  return __builtin_shufflevector(x, y, Pick::source(Lane)...);
}

/// Lane i of the result is lane `Pick::source(i)` of x and y laid end to end.
template <class Pick, class V>
[[gnu::always_inline]] inline V shuffle(V x, V y) {
  return shuffle<Pick>(x, y, std::make_integer_sequence<int, sizeof(V) / sizeof(x[0])>{});
}

/// Exchanges the odd blocks of one vector with the even blocks of another.
template <int Lanes, int BlockLanes, int High>
struct Exchange {
  static constexpr int source(int lane) {
    const bool odd = lane / BlockLanes % 2 == 1;
    return (odd ? Lanes + lane - BlockLanes : lane) + High * BlockLanes;
  }
};

template <class Isa, class T>
struct Vectors {
  using Batch = xsimd::batch<T, typename Isa::Arch>;
  using Native = typename Batch::register_type;
  using V = Raw<T, Isa::bytes>;

  static constexpr int lanes = Isa::bytes / sizeof(T);
  static constexpr std::uint32_t all_lanes = (1U << lanes) - 1;

  static V broadcast(T value) { return raw(Batch(value)); }

  static V load(const std::byte* from) {
    return raw(Batch::load_unaligned(reinterpret_cast<const T*>(from)));
  }

  /// Lanes outside the mask are 0, and their memory is not touched.
  static V load(const std::byte* from, std::uint32_t mask) {
    return Isa::template load_masked<V, sizeof(T)>(from, mask);
  }

  /// The first `bytes`, fewer than a vector's, and zeros.
  static V load_first(const std::byte* from, std::int64_t bytes) {
    if constexpr (sizeof(T) >= 4) {
      return load(from, (1U << static_cast<std::size_t>(bytes) / sizeof(T)) - 1);
    } else if constexpr (Isa::free_masks) {
      return Isa::template load_first_bytes<V>(from, bytes);
    } else {
      V value{};
      copy_part<Isa::bytes / 2, sizeof(T)>(from, reinterpret_cast<std::byte*>(&value), bytes);
      return value;
    }
  }

  static void store_first(std::byte* to, V value, std::int64_t bytes) {
    if constexpr (Isa::free_masks && sizeof(T) >= 4) {
      store(to, value, (1U << static_cast<std::size_t>(bytes) / sizeof(T)) - 1);
    } else if constexpr (Isa::free_masks) {
      Isa::store_first_bytes(to, value, bytes);
    } else {
      copy_part<Isa::bytes / 2, sizeof(T)>(reinterpret_cast<const std::byte*>(&value), to, bytes);
    }
  }

  static void store(std::byte* to, V value) { store_bytes(to, value); }

  static void store(std::byte* to, V value, std::uint32_t mask) {
    Isa::template store_masked<V, sizeof(T)>(to, value, mask);
  }

  static bool any(V x) { return xsimd::any(batch(x) != Batch(T{0})); }

  /// xsimd converts a multiple of each lane to an integer, so it gets only those that fit one.
  static V exp(V x) {
    constexpr T bound = 1000;  // Where every dtype's exponential is 0 or infinite.
    const V bounded = x > -bound ? (x < bound ? x : broadcast(bound)) : broadcast(-bound);
    const V power = raw(xsimd::exp(batch(bounded)));
    return x < bound ? power : x + power;  // Keeps a NaN.
  }

  static V log(V x) { return raw(xsimd::log(batch(x))); }

  static V sqrt(V x) {
    if constexpr (requires { Isa::sqrt(x); }) return Isa::sqrt(x);
    return raw(xsimd::sqrt(batch(x)));
  }
  static V erf(V x) { return raw(xsimd::erf(batch(x))); }

  /// With `filler` in the lanes past the first `bytes`.
  static V padded(V x, std::int64_t bytes, T filler) {
    const V places = [&]<int... Lane>(std::integer_sequence<int, Lane...> /*all*/) {
      return V{static_cast<T>(Lane * sizeof(T))...};
    }(std::make_integer_sequence<int, lanes>{});
    return places < static_cast<T>(bytes) ? x : broadcast(filler);
  }

  static V multiply_add(V x, V y, V sum) {
    if constexpr (std::is_integral_v<T>) {
      return x * y + sum;  // xsimd 8 multiplies 64-bit integers one lane at a time.
    } else {
      return raw(xsimd::fma(batch(x), batch(y), batch(sum)));
    }
  }

 private:
  static V raw(Batch value) { return reinterpret_cast<V>(static_cast<Native>(value)); }
  static Batch batch(V value) { return Batch(reinterpret_cast<Native>(value)); }
};

/// Masked access for 16-byte vectors, which have no instructions for it.
struct LaneByLaneMasks {
  static constexpr bool free_masks = false;
  static constexpr bool has_windows = false;

  template <class V, int LaneBytes>
  static V load_masked(const std::byte* from, std::uint32_t mask) {
    V value{};
#pragma GCC unroll 4
    for (int lane = 0; lane < 16 / LaneBytes; ++lane) {
      using T = std::remove_reference_t<decltype(value[0])>;
      if ((mask >> lane & 1) != 0) value[lane] = load_bytes<T>(from + lane * LaneBytes);
    }
    return value;
  }

  template <class V, int LaneBytes>
  static void store_masked(std::byte* to, V value, std::uint32_t mask) {
#pragma GCC unroll 4
    for (int lane = 0; lane < 16 / LaneBytes; ++lane) {
      if ((mask >> lane & 1) != 0) store_bytes(to + lane * LaneBytes, +value[lane]);
    }
  }
};

}  // namespace
}  // namespace einloom::detail
