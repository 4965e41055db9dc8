#pragma once

#include "kernels/families.hpp"
#include "kernels/vector.hpp"

namespace einloom::detail {
namespace {

struct Avx2 {
  static constexpr InstructionSet id = InstructionSet::avx2;

  using Arch = xsimd::fma3<xsimd::avx2>;
  static constexpr int bytes = 32;
  static constexpr int registers = 16;
  static constexpr bool free_masks = false;
  static constexpr bool has_windows = true;

  static constexpr bool has_format(InputFormat format) {
    return depth_of(format) == 1 || format == InputFormat::int16_pairs;
  }

  using Words = Raw<std::int32_t, bytes>;
  using Bits = Raw<std::uint32_t, bytes>;
  using Narrow = Raw<std::uint16_t, bytes / 2>;

  /// Each lane's bit of the mask, moved to that lane's sign.
  template <int LaneBytes = 4>
  static __m256i selector(std::uint32_t mask) {
    constexpr Bits shifts = LaneBytes == 4 ? Bits{31, 30, 29, 28, 27, 26, 25, 24}
                                           : Bits{31, 31, 30, 30, 29, 29, 28, 28};
    return __m256i((Bits{} + mask) << shifts);
  }

  template <class V, int LaneBytes>
  static V load_masked(const std::byte* from, std::uint32_t mask) {
    return V(_mm256_maskload_ps(reinterpret_cast<const float*>(from), selector<LaneBytes>(mask)));
  }

  template <class V, int LaneBytes>
  static void store_masked(std::byte* to, V value, std::uint32_t mask) {
    _mm256_maskstore_ps(reinterpret_cast<float*>(to), selector<LaneBytes>(mask), __m256(value));
  }

  static Words permute(Words x, Words lanes) {
    return Words(_mm256_permutevar8x32_epi32(__m256i(x), __m256i(lanes)));
  }

  static Words permute_into(Words rest, __m256i selected, Words x, Words lanes) {
    return Words(_mm256_blendv_ps(__m256(rest), __m256(permute(x, lanes)), __m256(selected)));
  }

  static void stream(std::byte* to, Raw<float, bytes> value) {
    _mm256_stream_ps(reinterpret_cast<float*>(to), __m256(value));
  }

  static Bits widen_float16(Narrow x) { return Bits(_mm256_cvtph_ps(__m128i(x))); }

  /// One shuffle, since the load fills both halves for free.
  static Bits widen_bfloat16(Narrow x) {
    constexpr Bits sources = Bits{0, 1, 2, 3, 4, 5, 6, 7} * 0x02020000U + 0x01008080U;
    return Bits(_mm256_shuffle_epi8(_mm256_broadcastsi128_si256(__m128i(x)), __m256i(sources)));
  }

  template <bool IsSigned>
  static Bits widen_bytes(Raw<std::uint8_t, bytes / 4> x) {
    const __m128i low = _mm_loadu_si64(&x);
    return Bits(IsSigned ? _mm256_cvtepi8_epi32(low) : _mm256_cvtepu8_epi32(low));
  }

  static Bits add_int16_pairs(Bits a, Bits b, Bits sum) {
    return sum + Bits(_mm256_madd_epi16(__m256i(a), __m256i(b)));
  }

  static Narrow round_to_float16(Bits x) {
    return Narrow(_mm256_cvtps_ph(__m256(x), _MM_FROUND_TO_NEAREST_INT));
  }
};

using CurrentIsa = Avx2;

}  // namespace
}  // namespace einloom::detail
