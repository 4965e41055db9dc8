#include <arm_neon.h>

#include "kernels/catalogue.hpp"

namespace einloom::detail {
namespace {

struct Neon : LaneByLaneMasks {
  using Arch = xsimd::neon64;
  static constexpr int bytes = 16;
  static constexpr int registers = 32;

  using Bits = Raw<std::uint32_t, bytes>;
  using Narrow = Raw<std::uint16_t, bytes / 2>;

  // Arm cores notice runs of whole lines by themselves.
  static void stream(std::byte* to, Raw<float, bytes> value) { store_bytes(to, value); }

  static Bits widen_float16(Narrow x) { return Bits(vcvt_f32_f16(float16x4_t(x))); }
  static Narrow round_to_float16(Bits x) { return Narrow(vcvt_f16_f32(float32x4_t(x))); }
};

}  // namespace

// Every 64-bit Arm CPU has NEON, so it is the baseline too.
extern constinit const KernelSet baseline_kernels = catalogue<Neon>("baseline");
extern constinit const KernelSet neon_kernels = catalogue<Neon>("neon");

}  // namespace einloom::detail
