#pragma once

// The microkernel for a matrix unit, such as AMX; block.hpp says what it computes. The unit has
// eight registers, each a square of words that is one vector wide.

#include "kernels/matrix_model.hpp"
#include "kernels/multiply.hpp"

namespace einloom::detail {
namespace {

/// Takes any number of rows, columns and summands. A square that is partly filled, or whose words
/// lie at no constant strides, is first copied, so nothing is read that the tables do not list.
template <class Unit>
class MatrixMultiply {
 public:
  [[gnu::noinline, gnu::flatten]] static void run(const BlockTables& tables,
                                                  const BlockOperands& operands,
                                                  Lookahead& lookahead) {
    Unit unit;
    for (const Slot* batch = tables.batches.first; batch != end(tables.batches); ++batch) {
      for (std::int64_t row = 0; row < tables.rows.count; row += 2 * side) {
        for (std::int64_t column = 0; column < tables.columns.count; column += 2) {
          const Destination to{operands.c + batch->c, tables.rows.first + row,
                               tables.columns.first + column,
                               at_most(2 * side, tables.rows.count - row),
                               at_most(2, tables.columns.count - column)};
          V sums[4 * side];
          multiply(unit, tables, operands.a + batch->a, operands.b + batch->b, to, lookahead);
          store(unit, to, sums);
          update_vectors<E>(operands, sums, to, 0);
        }
      }
    }
  }

 private:
  using E = typename Unit::Sums;
  using V = typename E::V;

  static constexpr int side = E::lanes;
  static constexpr std::int64_t word_bytes = 4;

  // The registers: four of sums, and then two of each operand.
  static constexpr int a0 = 4;
  static constexpr int a1 = 5;
  static constexpr int b0 = 6;
  static constexpr int b1 = 7;

  static int at_most(int most, std::int64_t count) {
    return count < most ? static_cast<int>(count) : most;
  }

  static Square square_of_a(const BlockTables& tables, const std::byte* a, const Slot* rows,
                            int height, Slots words, V* copy) {
    const bool are_adjacent = tables.summand_stride_a == word_bytes;
    if (are_adjacent && tables.row_stride != 0 && height >= side && words.count == side)
      return {a + rows->a + words.first->a, tables.row_stride};
    for (int row = 0; row < side; ++row) {
      copy[row] = V{};
      if (row >= height) continue;
      if (are_adjacent) {
        copy[row] = E::load(a + rows[row].a + words.first->a, (1U << words.count) - 1);
        continue;
      }
      for (int word = 0; word < words.count; ++word) {
        __builtin_memcpy(reinterpret_cast<std::byte*>(copy + row) + word * word_bytes,
                         a + rows[row].a + words.first[word].a, word_bytes);
      }
    }
    return {copy, sizeof(V)};
  }

  static Square square_of_b(const BlockTables& tables, const std::byte* b, const Slot& column,
                            Slots words, V* copy) {
    if (tables.summand_stride_b != 0 && column.mask == E::all_lanes && words.count == side)
      return {b + column.b + words.first->b, tables.summand_stride_b};
    for (int word = 0; word < side; ++word)
      copy[word] =
          word < words.count ? E::load(b + column.b + words.first[word].b, column.mask) : V{};
    return {copy, sizeof(V)};
  }

  static void multiply(Unit& unit, const BlockTables& tables, const std::byte* a,
                       const std::byte* b, const Destination& to, Lookahead& lookahead) {
    const bool is_wide = to.column_count > 1;
    V copies[4][side];
    unit.template zero<0>();
    unit.template zero<1>();
    unit.template zero<2>();
    unit.template zero<3>();
    for (std::int64_t done = 0; done < tables.summands.count; done += side) {
      tick(lookahead, tables.lookahead_lines);
      const Slots words{tables.summands.first + done, at_most(side, tables.summands.count - done)};
      unit.template load<a0>(square_of_a(tables, a, to.rows, to.row_count, words, copies[0]));
      unit.template load_once<b0>(square_of_b(tables, b, to.columns[0], words, copies[1]));
      unit.template multiply_add<0, a0, b0>();
      if (is_wide) {
        unit.template load_once<b1>(square_of_b(tables, b, to.columns[1], words, copies[2]));
        unit.template multiply_add<1, a0, b1>();
      }
      if (to.row_count <= side) continue;
      unit.template load<a1>(
          square_of_a(tables, a, to.rows + side, to.row_count - side, words, copies[3]));
      unit.template multiply_add<2, a1, b0>();
      if (is_wide) unit.template multiply_add<3, a1, b1>();
    }
  }

  /// Row by row, as `update_vectors` reads them.
  static void store(Unit& unit, const Destination& to, V* sums) {
    const int width = to.column_count;
    const std::int64_t stride = width * std::int64_t{sizeof(V)};
    unit.template store<0>(sums, stride);
    if (width > 1) unit.template store<1>(sums + 1, stride);
    if (to.row_count <= side) return;
    unit.template store<2>(sums + side * width, stride);
    if (width > 1) unit.template store<3>(sums + side * width + 1, stride);
  }
};

/// The unit takes subnormal numbers for 0, so its model computes the tiles that could have any.
template <class Isa, template <class> class Unit>
void multiply_bfloat16(const BlockTables& tables, const BlockOperands& operands,
                       Lookahead& lookahead) {
  using Pairs = Bfloat16Pairs<Isa>;
  (operands.quick_is_right ? MatrixMultiply<Unit<Pairs>>::run
                           : MatrixMultiply<MatrixModel<Pairs>>::run)(tables, operands, lookahead);
}

template <class Isa, template <class> class Unit>
constexpr MatrixKernels matrix_kernels() {
  return {multiply_bfloat16<Isa, Unit>,
          {{MatrixMultiply<Unit<ByteFours<Isa, false, false>>>::run,
            MatrixMultiply<Unit<ByteFours<Isa, false, true>>>::run},
           {MatrixMultiply<Unit<ByteFours<Isa, true, false>>>::run,
            MatrixMultiply<Unit<ByteFours<Isa, true, true>>>::run}}};
}

}  // namespace
}  // namespace einloom::detail
