#pragma once

// The arithmetic of kernels whose inputs are narrower than their sums; see input_format.hpp.

#include "kernels/arithmetic.hpp"

namespace einloom::detail {
namespace {

/// Reads b in its narrow dtype.
template <class Isa, Arithmetic Kind, InputFormat Narrow>
struct Widened : Elements<Isa, Kind> {
  using Base = Elements<Isa, Kind>;
  using typename Base::V;

  static constexpr InputFormat format = Narrow;
  static constexpr int widening = widening_of(Narrow);

  static V load_b(const std::byte* from) { return widen(load_bytes<Stored>(from)); }

  static V load_b(const std::byte* from, std::uint32_t mask) {
    if (!Isa::free_masks && mask == Base::all_lanes) return load_b(from);
    return load_first_b(from, __builtin_ctz(~mask) * std::int64_t{4 / widening});
  }

  static V load_first_b(const std::byte* from, std::int64_t bytes) {
    if constexpr (Isa::free_masks) {
      return widen(Isa::template load_first_bytes<Stored>(from, bytes));
    } else {
      Stored stored{};
      copy_part<sizeof stored / 2, 4 / widening>(from, reinterpret_cast<std::byte*>(&stored),
                                                 bytes);
      return widen(stored);
    }
  }

 private:
  using Stored = Raw<std::uint8_t, Isa::bytes / widening>;

  static V widen(Stored x) {
    if constexpr (Narrow == InputFormat::bfloat16) {
      return V(Isa::widen_bfloat16(typename Isa::Narrow(x)));
    } else if constexpr (Narrow == InputFormat::float16) {
      return V(Isa::widen_float16(typename Isa::Narrow(x)));
    } else {
      const auto whole = Isa::template widen_bytes < Narrow == InputFormat::int8 > (x);
      return __builtin_convertvector(Raw<std::int32_t, Isa::bytes>(whole), V);
    }
  }
};

/// Multiplies words of summands with one of the Isa's dot instructions.
template <class Isa, Arithmetic Kind, InputFormat Word>
struct Words : Elements<Isa, Kind> {
  using Base = Elements<Isa, Kind>;
  using typename Base::V;

  static constexpr InputFormat format = Word;

  /// A run may end within a word.
  static V load_first(const std::byte* from, std::int64_t bytes) {
    return V(Vectors<Isa, std::uint8_t>::load_first(from, bytes));
  }

  static V load_first_b(const std::byte* from, std::int64_t bytes) {
    return load_first(from, bytes);
  }

  template <bool Careful = true>
  static V multiply_add(V a, V b, V sum) {
    if constexpr (Word == InputFormat::int16_pairs) {
      return Isa::add_int16_pairs(a, b, sum);
    } else if constexpr (Word != InputFormat::bfloat16_pairs) {
      return Isa::template add_fours < Word == InputFormat::int8_fours > (a, b, sum);
    } else if constexpr (Careful) {
      // In the order of the x86 instruction.
      using Bits = Raw<std::uint32_t, Isa::bytes>;
      sum = Base::multiply_add(V(Bits(a) & 0xffff0000U), V(Bits(b) & 0xffff0000U), sum);
      return Base::multiply_add(V(Bits(a) << 16), V(Bits(b) << 16), sum);
    } else {
      return Isa::add_bfloat16_pairs(a, b, sum);
    }
  }
};

}  // namespace
}  // namespace einloom::detail
