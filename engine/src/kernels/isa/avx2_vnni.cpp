#include "kernels/isa/avx2.hpp"

#include "kernels/catalogue.hpp"

namespace einloom::detail {
namespace {

struct Avx2Vnni : Avx2 {
  static Bits add_int16_pairs(Bits a, Bits b, Bits sum) {
    return Bits(_mm256_dpwssd_avx_epi32(__m256i(sum), __m256i(a), __m256i(b)));
  }

  template <bool BIsSigned>
  static Bits add_fours(Bits a, Bits b, Bits sum) {
    return Bits(_mm256_dpbusd_avx_epi32(__m256i(sum), __m256i(BIsSigned ? a : b),
                                        __m256i(BIsSigned ? b : a)));
  }
};

}  // namespace

void add_avx2_integer_dots(KernelSet& set) {
  add_formats<Avx2Vnni, InputFormat::int16_pairs, InputFormat::int8_fours,
              InputFormat::uint8_fours>(set);
  set.fuses_pairs = true;
}

}  // namespace einloom::detail
