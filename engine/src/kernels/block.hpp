#pragma once

// Multiply-add kernels. Each computes, for all listed batches, rows and columns,
//
//   c[batch, row, column] = beta * c[batch, row, column]
//       + alpha * sum over summands of a[batch, row, summand] * b[batch, summand, column]
//
// Every index is a table of byte offsets, so one entry can stand for any number of tensor axes with
// any strides, and the kernels read packed tiles and users' tensors alike. An entry of the index
// that fills the lanes is one vector; in a dot or a sweep it is a whole run of them.

#include <cstddef>
#include <cstdint>

#include "kernels/input_format.hpp"
#include "kernels/lookahead.hpp"

namespace einloom::detail {

/// The types arithmetic is done in. Integers are unsigned, so they wrap.
enum class Arithmetic : std::uint8_t {
  float32,
  float64,
  complex64,
  complex128,
  int32,
  int64,

  // A product is a sum, and a sum the maximum or minimum.
  max_float32,
  max_float64,
  min_float32,
  min_float64,
  // The narrow ones have only dots and sweeps.
  int8,
  int16,
  boolean,
};

inline constexpr int arithmetic_count = static_cast<int>(Arithmetic::boolean) + 1;

[[gnu::always_inline]] constexpr bool is_tropical(Arithmetic arithmetic) {
  return arithmetic >= Arithmetic::max_float32 && arithmetic <= Arithmetic::min_float64;
}

/// The index whose table entries are vectors of adjacent elements.
enum class VectorIndex : std::uint8_t { column, summand, batch };

/// One value of an index, or the first of a vector or a run of values.
struct Slot {
  /// Byte offsets into the three tensors.
  std::int64_t a;
  std::int64_t b;
  std::int64_t c;

  /// Of a vector: one bit for each lane in use, from bit 0 up. A complex element takes two lanes.
  std::uint32_t mask;

  /// For a column whose lanes straddle two runs of `c`: the lanes of the second run, whose lane 0
  /// would lie at offset `a`. Otherwise 0.
  std::uint32_t second_run;
};

struct Slots {
  const Slot* first;
  std::int64_t count;
};

/// alpha or beta in every arithmetic.
struct Factor {
  double real;
  double imag;
  std::uint64_t integer;
};

/// What to do with finished sums. The first two do not multiply, which keeps infinities intact.
enum class Update : std::uint8_t { assign, add, scale, scale_and_add };

/// The part of a call that the plan fixes. Rows and columns are multiples of the kernel's shape.
struct BlockTables {
  Slots batches;
  Slots rows;
  Slots columns;
  Slots summands;

  /// In a dot or a sweep. A b that is widened has fewer.
  std::int64_t run_bytes = 0;

  /// Unless 0, the bytes from each summand to the next, so that a kernel need not read their table.
  /// In vector kernels, the columns of each block then lie side by side in b.
  std::int64_t summand_stride_a = 0;
  std::int64_t summand_stride_b = 0;

  /// For a matrix unit: unless 0, the bytes from each row of a to the next.
  std::int64_t row_stride = 0;

  /// Whether a small block may split each sum in chains. That hides the latency of arithmetic, but
  /// rounds otherwise than the other blocks do.
  bool chains = true;

  /// In fours: whether the top bit of each element of a was flipped, to give it the sign that the
  /// instruction wants. The kernel takes off what that adds.
  bool a_is_flipped = false;

  RunOrder run_order = {};

  /// For each tick. A block has one every `summands_per_tick`, and a sweep one for each pass.
  int lookahead_lines = 0;
};

inline constexpr int summands_per_tick = 16;

struct BlockOperands {
  const std::byte* a;
  const std::byte* b;
  std::byte* c;
  Factor alpha;
  Factor beta;
  Update update;
  bool conjugate_a;
  bool conjugate_b;

  /// Whether whole vectors are assigned past the caches. Unless it is a sweep, they must be
  /// aligned. The caller fences.
  bool streams = false;

  /// Whether the quick instruction is known to be right: no term of a maximum or minimum is NaN,
  /// and no sum of bfloat16 pairs underflows.
  bool quick_is_right = false;
};

/// The update for a later part of a sum, which adds to the parts before it.
[[gnu::always_inline]] inline void continue_sum(BlockOperands& operands) {
  operands.update = operands.update <= Update::add ? Update::add : Update::scale_and_add;
  operands.beta = {1, 0, 1};
}

/// Names a kernel. It keeps `rows` x `columns` sums in registers.
struct BlockShape {
  Arithmetic arithmetic;
  VectorIndex vector_index;
  bool has_a;  ///< Without `a` the kernel sums `b`, and has one row.
  int rows;
  int columns;

  /// Whether it keeps no block, but passes along each run of c, with a few summands at a time.
  bool sweeps = false;

  InputFormat format = InputFormat::plain;
};

inline constexpr int max_block_rows = 8;
inline constexpr int max_block_columns = 4;

/// The most summands in one pass of a sweep. Each takes registers for its addresses or its a.
constexpr int summands_per_pass(VectorIndex along, bool is_complex) {
  return along == VectorIndex::batch || is_complex ? 4 : 8;
}

/// The chains of a dot whose block has this many vector sums: enough to keep two units busy.
constexpr int chains_of_dot(int sums) { return sums == 1 ? 8 : sums == 2 ? 4 : sums <= 4 ? 2 : 1; }

/// Whether a kernel follows `RunOrder::streams`. A larger block of dots reads enough of them as it
/// is.
[[gnu::always_inline]] constexpr bool cuts_runs(const BlockShape& shape) {
  return shape.sweeps || (shape.rows * shape.columns <= 2 && shape.format == InputFormat::plain &&
                          shape.arithmetic != Arithmetic::boolean);
}

/// Smaller blocks wait on their loads or their latency, so a GEMM's loop would gain them nothing.
inline constexpr int least_sums_of_gemm = 8;

/// Narrow inputs have fewer shapes, since each takes time to compile.
[[gnu::always_inline]] constexpr bool has_narrow_kernel(const BlockShape& shape, int registers) {
  const auto [arithmetic, along, has_a, rows, columns, sweeps, format] = shape;
  const bool is_float = format == InputFormat::bfloat16 || format == InputFormat::float16;
  const bool has_words = depth_of(format) > 1;
  if (arithmetic == Arithmetic::float32
          ? format > InputFormat::bfloat16_pairs
          : arithmetic != Arithmetic::int32 || is_float || format == InputFormat::bfloat16_pairs)
    return false;
  if (along == VectorIndex::batch) return false;
  if (sweeps) return !has_words && along == VectorIndex::column && rows == 1 && columns == 1;
  const int widest = registers / 8;
  if (along == VectorIndex::summand) {
    // Pairs have no dots: those of bfloat16 must be scanned first, and int8 be widened to int16.
    if (depth_of(format) == 2 || (columns != 1 && columns != widest)) return false;
    return has_a ? rows == 1 || rows == 2 || rows == 4 : rows == 1 && !has_words;
  }
  if (columns != 1 && columns != widest && (!has_words || columns != 2)) return false;
  // Integers with several rows are quicker in words.
  return has_a && (has_words || arithmetic == Arithmetic::float32) &&
         (rows == 1 || rows == 2 || rows == 4 || rows == 6);
}

/// Whether a kernel set with this many vector registers has the kernel, if it has its input format.
[[gnu::always_inline]] constexpr bool has_microkernel(const BlockShape& shape, int registers) {
  const auto [arithmetic, along, has_a, rows, columns, sweeps, format] = shape;
  if (format != InputFormat::plain) return has_narrow_kernel(shape, registers);
  const bool is_single = rows == 1 && columns == 1;
  if (sweeps)
    return is_single && (along == VectorIndex::column || (along == VectorIndex::batch && has_a));
  if (arithmetic >= Arithmetic::int8) {
    if (along != VectorIndex::summand) return false;
    if (arithmetic == Arithmetic::boolean) return is_single;
    return columns <= 2 && (rows == 1 || (has_a && rows == 4));
  }
  const bool is_complex =
      arithmetic == Arithmetic::complex64 || arithmetic == Arithmetic::complex128;
  const int a_parts = has_a && is_complex ? 2 : 1;
  const int sums = a_parts * rows * columns;
  const int for_terms = is_tropical(arithmetic) ? 2 : 0;
  if (sums > 24 || sums + columns + a_parts + for_terms > registers) return false;
  if (columns == 3 && along == VectorIndex::summand) return false;
  if (!has_a) return rows == 1 && along != VectorIndex::batch;
  if (arithmetic >= Arithmetic::int32) return rows == 1 || rows == 2 || rows == 4;
  return rows <= 4 || (along == VectorIndex::column && (rows == 6 || rows == 8));
}

using Microkernel = void (*)(const BlockTables& tables, const BlockOperands& operands,
                             Lookahead& lookahead);

}  // namespace einloom::detail
