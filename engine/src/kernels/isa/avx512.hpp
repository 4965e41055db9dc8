#pragma once

#include "kernels/families.hpp"
#include "kernels/vector.hpp"

namespace einloom::detail {
namespace {

struct Avx512 {
  static constexpr InstructionSet id = InstructionSet::avx512;

  using Arch = xsimd::avx512bw;
  static constexpr int bytes = 64;
  static constexpr int registers = 32;
  static constexpr bool free_masks = true;
  static constexpr bool has_windows = true;

  static constexpr bool has_format(InputFormat format) {
    return depth_of(format) == 1 || format == InputFormat::int16_pairs;
  }

  using Words = Raw<std::int32_t, bytes>;
  using Bits = Raw<std::uint32_t, bytes>;
  using Narrow = Raw<std::uint16_t, bytes / 2>;

  // The zero-masking forms are used throughout: GCC 12 warns about the unmasked ones' own headers.
  static constexpr __mmask16 every_lane = 0xffff;

  template <class V, int LaneBytes>
  static V load_masked(const std::byte* from, std::uint32_t mask) {
    if constexpr (LaneBytes == 4) return V(_mm512_maskz_loadu_ps(__mmask16(mask), from));
    return V(_mm512_maskz_loadu_pd(__mmask8(mask), from));
  }

  /// Into a vector, or half or a quarter of one. `count` is less than 64.
  template <class V>
  static V load_first_bytes(const std::byte* from, std::int64_t count) {
    const std::uint64_t mask = (std::uint64_t{1} << count) - 1;
    if constexpr (sizeof(V) == 16) {
      return V(_mm_maskz_loadu_epi8(__mmask16(mask), from));
    } else if constexpr (sizeof(V) == 32) {
      return V(_mm256_maskz_loadu_epi8(__mmask32(mask), from));
    } else {
      return V(_mm512_maskz_loadu_epi8(mask, from));
    }
  }

  template <class V>
  static void store_first_bytes(std::byte* to, V value, std::int64_t count) {
    _mm512_mask_storeu_epi8(to, (std::uint64_t{1} << count) - 1, __m512i(value));
  }

  template <class V, int LaneBytes>
  static void store_masked(std::byte* to, V value, std::uint32_t mask) {
    if constexpr (LaneBytes == 4) {
      _mm512_mask_storeu_ps(to, __mmask16(mask), __m512(value));
    } else {
      _mm512_mask_storeu_pd(to, __mmask8(mask), __m512d(value));
    }
  }

  static Raw<float, bytes> fused(Raw<float, bytes> x, Raw<float, bytes> y, Raw<float, bytes> z) {
    return _mm512_fmadd_ps(x, y, z);
  }
  static Raw<double, bytes> fused(Raw<double, bytes> x, Raw<double, bytes> y,
                                  Raw<double, bytes> z) {
    return _mm512_fmadd_pd(x, y, z);
  }

  /// x * 2^whole.
  static Raw<float, bytes> scaled(Raw<float, bytes> x, Raw<float, bytes> whole) {
    return _mm512_maskz_scalef_ps(every_lane, x, whole);
  }
  static Raw<double, bytes> scaled(Raw<double, bytes> x, Raw<double, bytes> whole) {
    return _mm512_maskz_scalef_pd(0xff, x, whole);
  }

  static __mmask16 selector(std::uint16_t mask) { return mask; }

  static Words permute(Words x, Words lanes) {
    return Words(_mm512_maskz_permutexvar_epi32(every_lane, __m512i(lanes), __m512i(x)));
  }

  static Words permute_into(Words rest, __mmask16 selected, Words x, Words lanes) {
    return Words(
        _mm512_mask_permutexvar_epi32(__m512i(rest), selected, __m512i(lanes), __m512i(x)));
  }

  static void stream(std::byte* to, Raw<float, bytes> value) {
    _mm512_stream_ps(reinterpret_cast<float*>(to), __m512(value));
  }

  static Bits widen_float16(Narrow x) {
    return Bits(_mm512_maskz_cvtph_ps(every_lane, __m256i(x)));
  }

  static Bits widen_bfloat16(Narrow x) {
    constexpr Bits sources = Bits{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} * 0x10000U;
    return Bits(_mm512_maskz_permutexvar_epi16(0xaaaaaaaa, __m512i(sources),
                                               _mm512_castsi256_si512(__m256i(x))));
  }

  template <bool IsSigned>
  static Bits widen_bytes(Raw<std::uint8_t, bytes / 4> x) {
    return Bits(IsSigned ? _mm512_maskz_cvtepi8_epi32(every_lane, __m128i(x))
                         : _mm512_maskz_cvtepu8_epi32(every_lane, __m128i(x)));
  }

  static Bits add_int16_pairs(Bits a, Bits b, Bits sum) {
    return sum + Bits(_mm512_madd_epi16(__m512i(a), __m512i(b)));
  }

  static Narrow round_to_float16(Bits x) {
    return Narrow(_mm512_maskz_cvtps_ph(every_lane, __m512(x), _MM_FROUND_TO_NEAREST_INT));
  }
};

using CurrentIsa = Avx512;

}  // namespace
}  // namespace einloom::detail
