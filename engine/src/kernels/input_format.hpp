#pragma once

// How a microkernel's inputs are held, if they are narrower than its sums.

#include <cstdint>

namespace einloom::detail {

enum class InputFormat : std::uint8_t {
  plain,

  // b has this dtype, and is widened in registers.
  bfloat16,
  float16,
  int8,
  uint8,

  // Each lane of a and b is a word of several summands, for the CPU's dot instruction. The name
  // gives b's dtype. In fours, a has the sign that `KernelSet::fours_mix_signs` says.
  bfloat16_pairs,
  int16_pairs,
  int8_fours,
  uint8_fours,
};

inline constexpr int format_count = static_cast<int>(InputFormat::uint8_fours) + 1;

/// The summands in one lane.
[[gnu::always_inline]] constexpr int depth_of(InputFormat format) {
  return format >= InputFormat::int8_fours ? 4 : format >= InputFormat::bfloat16_pairs ? 2 : 1;
}

/// A lane of sums over a lane of b, in bytes.
[[gnu::always_inline]] constexpr int widening_of(InputFormat format) {
  if (format == InputFormat::int8 || format == InputFormat::uint8) return 4;
  return format == InputFormat::bfloat16 || format == InputFormat::float16 ? 2 : 1;
}

/// The most columns in a call with lanes of fours along them, which keeps a vector for each.
inline constexpr int max_columns_of_fours = 64;

/// A word of a that is all 0, once its top bits are flipped.
inline constexpr std::uint32_t flipped_zeros = 0x80808080;

/// The bfloat16 instruction takes subnormal inputs and sums for 0. Each argument is the least
/// exponent field among the elements other than 0. An element is a multiple of 2^(field - 134), so
/// every product and sum is one of 2^(least_of_a + least_of_b - 268), which must be normal.
[[gnu::always_inline]] constexpr bool never_underflows(int least_of_a, int least_of_b) {
  return least_of_a > 0 && least_of_b > 0 && least_of_a + least_of_b - 268 >= -126;
}

}  // namespace einloom::detail
