#include "kernels/isa/avx512.hpp"

#include "kernels/catalogue.hpp"

namespace einloom::detail {
namespace {

struct Bf16 : Avx512 {
  using Floats = Raw<float, bytes>;

  static Floats add_bfloat16_pairs(Floats a, Floats b, Floats sum) {
    return Floats(_mm512_dpbf16_ps(__m512(sum), __m512bh(a), __m512bh(b)));
  }
};

}  // namespace

void add_bfloat16_dots(KernelSet& set) { add_bfloat16_format<Bf16>(set); }

}  // namespace einloom::detail
