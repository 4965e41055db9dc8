#include "kernels/isa/avx512.hpp"

#include "kernels/catalogue.hpp"

namespace einloom::detail {
namespace {

struct Vnni : Avx512 {
  static Bits add_int16_pairs(Bits a, Bits b, Bits sum) {
    return Bits(_mm512_dpwssd_epi32(__m512i(sum), __m512i(a), __m512i(b)));
  }

  template <bool BIsSigned>
  static Bits add_fours(Bits a, Bits b, Bits sum) {
    return Bits(
        _mm512_dpbusd_epi32(__m512i(sum), __m512i(BIsSigned ? a : b), __m512i(BIsSigned ? b : a)));
  }
};

}  // namespace

void add_integer_dots(KernelSet& set) {
  add_formats<Vnni, InputFormat::int16_pairs, InputFormat::int8_fours, InputFormat::uint8_fours>(
      set);
  set.fuses_pairs = true;
}

}  // namespace einloom::detail
