#include "portable_kernels.hpp"

#include <bit>
#include <cmath>

#include "kernels/catalogue.hpp"
#include "kernels/dispatch.hpp"
#include "kernels/matrix_check.hpp"
#include "kernels/matrix_multiply.hpp"

namespace einloom::differential {
namespace {

using detail::InputFormat;
using detail::Raw;

template <bool IsSigned>
using Byte = std::conditional_t<IsSigned, std::int8_t, std::uint8_t>;

float flushed(float x) { return std::fpclassify(x) == FP_SUBNORMAL ? std::copysign(0.0F, x) : x; }

/// An inexact sum goes to the neighbour whose last bit is set.
float add_rounding_to_odd(float x, float y) {
  const float sum = x + y;
  const float lost = std::abs(x) >= std::abs(y) ? y - (sum - x) : x - (sum - y);
  if (!std::isfinite(sum) || lost == 0 || std::bit_cast<std::uint32_t>(sum) % 2 == 1) return sum;
  return std::nextafter(sum, std::copysign(INFINITY, lost));
}

template <bool LikeArm>
struct Portable : detail::LaneByLaneMasks {
#if defined(__x86_64__)
  using Arch = xsimd::sse2;
#else
  using Arch = xsimd::neon64;
#endif
  static constexpr int bytes = 16;
  static constexpr int registers = 16;

  using Bits = Raw<std::uint32_t, bytes>;
  using Floats = Raw<float, bytes>;

  static void stream(std::byte* to, Floats value) { detail::store_bytes(to, value); }

  template <class A, class B>
  [[gnu::noinline]] static Bits add_words(Bits a, Bits b, Bits sum) {
    constexpr int depth = 4 / sizeof(A);
    const auto of_a = Raw<A, bytes>(a);
    const auto of_b = Raw<B, bytes>(b);
    for (int index = 0; index < 4 * depth; ++index)
      sum[index / depth] += static_cast<std::uint32_t>(of_a[index] * of_b[index]);
    return sum;
  }

  static Bits add_int16_pairs(Bits a, Bits b, Bits sum) {
    return add_words<std::int16_t, std::int16_t>(a, b, sum);
  }

  template <bool BIsSigned>
  static Bits add_fours(Bits a, Bits b, Bits sum) {
    return add_words<Byte<BIsSigned == LikeArm>, Byte<BIsSigned>>(a, b, sum);
  }

  [[gnu::noinline]] static Floats add_bfloat16_pairs(Floats a, Floats b, Floats sum) {
    for (int lane = 0; lane < 4; ++lane) {
      const auto part = [&](Floats x, int shift) {
        return flushed(std::bit_cast<float>(Bits(x)[lane] >> shift << 16));
      };
      if constexpr (LikeArm) {
        const float pair = add_rounding_to_odd(flushed(part(a, 0) * part(b, 0)),
                                               flushed(part(a, 16) * part(b, 16)));
        sum[lane] = flushed(add_rounding_to_odd(flushed(sum[lane]), flushed(pair)));
      } else {
        for (const int shift : {16, 0})
          sum[lane] = flushed(std::fma(part(a, shift), part(b, shift), flushed(sum[lane])));
      }
    }
    return sum;
  }
};

/// Like AMX, it takes subnormal inputs and sums for 0.
template <class Words>
class FlushingUnit : public detail::MatrixModel<Words> {
 public:
  template <int C, int A, int B>
  void multiply_add() {
    if constexpr (has_floats) {
      flush<A, std::uint16_t>(0x7f80);
      flush<B, std::uint16_t>(0x7f80);
    }
    detail::MatrixModel<Words>::template multiply_add<C, A, B>();
    if constexpr (has_floats) flush<C, std::uint32_t>(0x7f800000);
  }

 private:
  static constexpr bool has_floats = Words::Sums::arithmetic == detail::Arithmetic::float32;

  template <int Register, class Bits>
  void flush(Bits exponent) {
    for (auto& row : this->registers[Register]) {
      const auto bits = Raw<Bits, sizeof row>(row);
      row = typename Words::V((bits & exponent) != 0 ? bits : 0);
    }
  }
};

const detail::MatrixKernels* portable_matrix_unit() {
  using Isa = Portable<false>;
  static const detail::MatrixKernels unit =
      detail::checked(detail::matrix_kernels<Isa, FlushingUnit>(), Isa::bytes).value();
  return &unit;
}

template <bool LikeArm>
detail::KernelSet portable_set(const char* name) {
  using Isa = Portable<LikeArm>;
  detail::KernelSet set = *detail::supported_kernel_sets().front();
  set.name = name;
  set.vector_registers = Isa::registers;
  set.fuses_pairs = true;
  set.fours_mix_signs = !LikeArm;
  if constexpr (!LikeArm) detail::add_formats<Isa, InputFormat::int16_pairs>(set);
  detail::add_formats<Isa, InputFormat::int8_fours, InputFormat::uint8_fours>(set);
  detail::add_bfloat16_format<Isa>(set);
  if constexpr (!LikeArm) set.matrix_unit = portable_matrix_unit;
  return set;
}

}  // namespace

const std::array<detail::KernelSet, 2>& portable_kernels() {
  static const std::array sets{portable_set<false>("portable-x86"),
                               portable_set<true>("portable-arm")};
  return sets;
}

}  // namespace einloom::differential
