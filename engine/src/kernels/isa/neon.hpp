#pragma once

#include <arm_neon.h>

#include "kernels/families.hpp"
#include "kernels/vector.hpp"

namespace einloom::detail {
namespace {

struct Neon : LaneByLaneMasks {
  static constexpr InstructionSet id = InstructionSet::neon;

  using Arch = xsimd::neon64;
  static constexpr int bytes = 16;
  static constexpr int registers = 32;

  static constexpr bool has_format(InputFormat format) { return depth_of(format) == 1; }

  using Bits = Raw<std::uint32_t, bytes>;
  using Narrow = Raw<std::uint16_t, bytes / 2>;

  // Arm cores notice runs of whole lines by themselves.
  static void stream(std::byte* to, Raw<float, bytes> value) { store_bytes(to, value); }

  /// xsimd 8 refines an estimate, which gives NaN for infinity.
  static Raw<float, bytes> sqrt(Raw<float, bytes> x) { return vsqrtq_f32(x); }

  static Bits widen_float16(Narrow x) { return Bits(vcvt_f32_f16(float16x4_t(x))); }
  static Bits widen_bfloat16(Narrow x) { return Bits(vshll_n_u16(uint16x4_t(x), 16)); }
  static Narrow round_to_float16(Bits x) { return Narrow(vcvt_f16_f32(float32x4_t(x))); }

  template <bool IsSigned>
  static Bits widen_bytes(Raw<std::uint8_t, bytes / 4> x) {
    const uint32x2_t low = vdup_n_u32(load_bytes<std::uint32_t>(&x));
    if constexpr (IsSigned) return Bits(vmovl_s16(vget_low_s16(vmovl_s8(int8x8_t(low)))));
    return Bits(vmovl_u16(vget_low_u16(vmovl_u8(uint8x8_t(low)))));
  }
};

using CurrentIsa = Neon;

}  // namespace
}  // namespace einloom::detail
