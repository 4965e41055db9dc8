#include "kernels/isa/neon.hpp"

#include "kernels/catalogue.hpp"

namespace einloom::detail {
namespace {

struct Bf16 : Neon {
  using Floats = Raw<float, bytes>;

  static Floats add_bfloat16_pairs(Floats a, Floats b, Floats sum) {
    return Floats(vbfdotq_f32(float32x4_t(sum), vreinterpretq_bf16_f32(float32x4_t(a)),
                              vreinterpretq_bf16_f32(float32x4_t(b))));
  }
};

}  // namespace

void add_bfloat16_dots(KernelSet& set) { add_bfloat16_format<Bf16>(set); }

}  // namespace einloom::detail
