#pragma once

// The instructions of a matrix unit in plain C++. They round as Intel's manual says that AMX does,
// but keep subnormal numbers.

#include "kernels/arithmetic.hpp"
#include "kernels/kernel_set.hpp"

namespace einloom::detail {
namespace {

/// Where a register's rows lie in memory.
struct Square {
  const void* first;
  std::int64_t stride;
};

template <class Isa>
struct Bfloat16Pairs {
  using Sums = Elements<Isa, Arithmetic::float32>;
  using V = typename Sums::V;

  /// One row of a times all of b. The first and the second of each pair are summed apart.
  static V products(const V& a, const V* b) {
    using Bits = Raw<std::uint32_t, Isa::bytes>;
    V firsts{};
    V seconds{};
    for (int word = 0; word < Sums::lanes; ++word) {
      const Bits x = Bits{} + Bits(a)[word];
      const auto y = Bits(b[word]);
      firsts = Sums::multiply_add(V(x << 16), V(y << 16), firsts);
      seconds = Sums::multiply_add(V(x & 0xffff0000U), V(y & 0xffff0000U), seconds);
    }
    return firsts + seconds;
  }
};

template <class Isa, bool AIsSigned, bool BIsSigned>
struct ByteFours {
  using Sums = Elements<Isa, Arithmetic::int32>;
  using V = typename Sums::V;

  static constexpr bool a_is_signed = AIsSigned;
  static constexpr bool b_is_signed = BIsSigned;

  static V products(const V& a, const V* b) {
    V sums{};
    for (int word = 0; word < Sums::lanes; ++word) {
      for (int place = 0; place < 4; ++place)
        sums += byte<AIsSigned>(V{} + a[word], place) * byte<BIsSigned>(b[word], place);
    }
    return sums;
  }

 private:
  template <bool IsSigned>
  static V byte(V words, int place) {
    const V at_top = words << (24 - 8 * place);
    return IsSigned ? V(Raw<std::int32_t, Isa::bytes>(at_top) >> 24) : at_top >> 24;
  }
};

template <class Words>
class MatrixModel {
 public:
  using Sums = typename Words::Sums;

  template <int To>
  void zero() {
    for (V& row : registers[To]) row = V{};
  }

  template <int To>
  void load(Square square) {
    for (int row = 0; row < side; ++row)
      registers[To][row] =
          load_bytes<V>(static_cast<const std::byte*>(square.first) + row * square.stride);
  }

  /// For data that will not be read again soon.
  template <int To>
  void load_once(Square square) {
    load<To>(square);
  }

  template <int From>
  void store(void* first, std::int64_t stride) const {
    for (int row = 0; row < side; ++row)
      store_bytes(static_cast<std::byte*>(first) + row * stride, registers[From][row]);
  }

  template <int C, int A, int B>
  void multiply_add() {
    for (int row = 0; row < side; ++row)
      registers[C][row] += Words::products(registers[A][row], registers[B]);
  }

 protected:
  using V = typename Sums::V;
  static constexpr int side = Sums::lanes;

  V registers[8][side];
};

}  // namespace
}  // namespace einloom::detail
