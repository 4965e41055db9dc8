#pragma once

#include "core/numbers.hpp"
#include "kernels/families.hpp"
#include "kernels/vector.hpp"

namespace einloom::detail {
namespace {

struct Sse2 : LaneByLaneMasks {
  static constexpr InstructionSet id = InstructionSet::sse2;

  using Arch = xsimd::sse2;
  static constexpr int bytes = 16;
  static constexpr int registers = 16;

  static constexpr bool has_format(InputFormat format) {
    return format == InputFormat::plain || format == InputFormat::int16_pairs;
  }

  using Bits = Raw<std::uint32_t, bytes>;
  using Narrow = Raw<std::uint16_t, bytes / 2>;

  static void stream(std::byte* to, Raw<float, bytes> value) {
    _mm_stream_ps(reinterpret_cast<float*>(to), __m128(value));
  }

  static Bits widen_float16(Narrow x) {
    Raw<float, bytes> wide{};
    for (int lane = 0; lane < bytes / 4; ++lane) wide[lane] = widen(Float16{x[lane]});
    return Bits(wide);
  }

  static Bits widen_bfloat16(Narrow x) { return __builtin_convertvector(x, Bits) << 16; }

  static Bits add_int16_pairs(Bits a, Bits b, Bits sum) {
    return sum + Bits(_mm_madd_epi16(__m128i(a), __m128i(b)));
  }

  static Narrow round_to_float16(Bits x) {
    const auto wide = Raw<float, bytes>(x);
    Narrow narrow{};
    for (int lane = 0; lane < bytes / 4; ++lane)
      narrow[lane] = round_to_half<Float16>(wide[lane]).bits;
    return narrow;
  }
};

using CurrentIsa = Sse2;

}  // namespace
}  // namespace einloom::detail
