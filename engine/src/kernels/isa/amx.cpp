#include "kernels/isa/avx512.hpp"
#include "kernels/matrix_multiply.hpp"

namespace einloom::detail {
namespace {

/// In assembly, since GCC's intrinsics take a register's number only as a literal, and do not tell
/// the compiler which memory they read.
template <class Words>
class Amx {
 public:
  using Sums = typename Words::Sums;

  Amx() {
    struct alignas(64) Configuration {
      std::uint8_t palette = 1;
      std::uint8_t reserved[15]{};
      std::uint16_t row_bytes[16]{64, 64, 64, 64, 64, 64, 64, 64};
      std::uint8_t rows[16]{16, 16, 16, 16, 16, 16, 16, 16};
    };
    static constexpr Configuration configuration;
    asm volatile("ldtilecfg %0" : : "m"(configuration));
  }

  /// Otherwise the system would save 8 KB more at each switch of threads.
  ~Amx() { asm volatile("tilerelease"); }

  Amx(const Amx&) = delete;
  Amx& operator=(const Amx&) = delete;

  template <int To>
  void zero() {
    asm volatile("tilezero %%tmm%c0" : : "i"(To));
  }

  template <int To>
  void load(Square square) {
    asm volatile("tileloadd (%0,%1,1), %%tmm%c2"
                 :
                 : "r"(square.first), "r"(square.stride), "i"(To)
                 : "memory");
  }

  template <int To>
  void load_once(Square square) {
    asm volatile("tileloaddt1 (%0,%1,1), %%tmm%c2"
                 :
                 : "r"(square.first), "r"(square.stride), "i"(To)
                 : "memory");
  }

  template <int From>
  void store(void* first, std::int64_t stride) const {
    asm volatile("tilestored %%tmm%c2, (%0,%1,1)"
                 :
                 : "r"(first), "r"(stride), "i"(From)
                 : "memory");
  }

  template <int C, int A, int B>
  void multiply_add() {
    // NOLINTNEXTLINE(bugprone-branch-clone): it does not compare the instructions.
    if constexpr (Sums::arithmetic == Arithmetic::float32) {
      asm volatile("tdpbf16ps %%tmm%c2, %%tmm%c1, %%tmm%c0" : : "i"(C), "i"(A), "i"(B));
    } else if constexpr (Words::a_is_signed && Words::b_is_signed) {
      asm volatile("tdpbssd %%tmm%c2, %%tmm%c1, %%tmm%c0" : : "i"(C), "i"(A), "i"(B));
    } else if constexpr (Words::a_is_signed) {
      asm volatile("tdpbsud %%tmm%c2, %%tmm%c1, %%tmm%c0" : : "i"(C), "i"(A), "i"(B));
    } else if constexpr (Words::b_is_signed) {
      asm volatile("tdpbusd %%tmm%c2, %%tmm%c1, %%tmm%c0" : : "i"(C), "i"(A), "i"(B));
    } else {
      asm volatile("tdpbuud %%tmm%c2, %%tmm%c1, %%tmm%c0" : : "i"(C), "i"(A), "i"(B));
    }
  }
};

}  // namespace

extern constinit const MatrixKernels amx_kernels = matrix_kernels<Avx512, Amx>();

}  // namespace einloom::detail
