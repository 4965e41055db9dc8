#include "kernels/isa/neon.hpp"

#include "kernels/catalogue.hpp"

namespace einloom::detail {
namespace {

struct DotProd : Neon {
  template <bool BIsSigned>
  static Bits add_fours(Bits a, Bits b, Bits sum) {
    if constexpr (BIsSigned) return Bits(vdotq_s32(int32x4_t(sum), int8x16_t(a), int8x16_t(b)));
    return Bits(vdotq_u32(uint32x4_t(sum), uint8x16_t(a), uint8x16_t(b)));
  }
};

}  // namespace

void add_integer_dots(KernelSet& set) {
  add_formats<DotProd, InputFormat::int8_fours, InputFormat::uint8_fours>(set);
  set.fours_mix_signs = false;
}

}  // namespace einloom::detail
