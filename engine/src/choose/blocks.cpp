#include "choose/blocks.hpp"

#include <utility>

namespace einloom::detail {

constexpr Blocks::Blocks(BlockShape shape, int vector_registers) {
  int most_sums = 0;
  for (shape.columns = 1; shape.columns <= max_block_columns; ++shape.columns) {
    for (shape.rows = 1; shape.rows <= max_block_rows; ++shape.rows) {
      if (!has_microkernel(shape, vector_registers)) continue;
      heights_[shape.columns] |= 1U << shape.rows;
      widths_ |= 1U << shape.columns;
      if (shape.rows * shape.columns >= most_sums) {
        most_sums = shape.rows * shape.columns;
        best_width_ = shape.columns;
      }
    }
  }
}

const Blocks& Blocks::of(BlockShape shape, int vector_registers) {
  static constexpr auto all = []<int... Index>(std::integer_sequence<int, Index...>) {
    return std::array{Blocks({static_cast<Arithmetic>(Index / 12),
                              static_cast<VectorIndex>(Index / 4 % 3), Index / 2 % 2 == 1, 0, 0},
                             16 << Index % 2)...};
  }(std::make_integer_sequence<int, 12 * arithmetic_count>{});
  static constexpr Blocks single({Arithmetic::float32, VectorIndex::column, true, 0, 0, true}, 16);
  if (shape.sweeps) return single;
  if (shape.format != InputFormat::plain) {
    // All that widen have the same blocks, and so have all with words.
    static constexpr auto narrow = []<int... Index>(std::integer_sequence<int, Index...>) {
      constexpr std::array<BlockShape, 4> kinds{{
          {Arithmetic::float32, VectorIndex::summand, false, 0, 0, false, InputFormat::int8},
          {Arithmetic::float32, VectorIndex::summand, true, 0, 0, false, InputFormat::int8},
          {Arithmetic::float32, VectorIndex::column, true, 0, 0, false, InputFormat::int8},
          {Arithmetic::float32, VectorIndex::column, true, 0, 0, false,
           InputFormat::bfloat16_pairs},
      }};
      return std::array{Blocks(kinds[Index / 2], 16 << Index % 2)...};
    }(std::make_integer_sequence<int, 8>{});
    const int kind = shape.vector_index == VectorIndex::summand
                         ? (shape.has_a ? 1 : 0)
                         : (depth_of(shape.format) == 1 ? 2 : 3);
    return narrow[2 * kind + (vector_registers >= 32 ? 1 : 0)];
  }
  return all[12 * static_cast<int>(shape.arithmetic) + 4 * static_cast<int>(shape.vector_index) +
             (shape.has_a ? 2 : 0) + (vector_registers >= 32 ? 1 : 0)];
}

Blocks::Choice Blocks::choose(std::int64_t rows, std::int64_t columns, double summands,
                              const BlockCosts& costs, const Prices& prices) const {
  Choice best{1, endless};
  const int widest = static_cast<int>(std::min<std::int64_t>(columns, max_block_columns));
  for (int width = widest; width >= std::min(widest, 2); --width) {
    double cycles = 0;
    cover(rows, columns, width,
          [&](int r, int c, auto, std::int64_t down, auto, std::int64_t across) {
            const double sums = r * c;
            const double loads = costs.summand + r * costs.a_load + c * costs.b_load;
            const double summand =
                std::max({sums * costs.multiply_add, loads, std::min(sums, prices.latency)}) +
                prices.exposed_share * loads + costs.summand_stall + c * costs.column_stall;
            const double block = prices.block + r * prices.block_row + c * prices.block_column +
                                 sums * costs.finish + summands * summand;
            cycles += prices.kernel_call +
                      static_cast<double>(down) * static_cast<double>(across) / sums * block;
          });
    if (cycles < best.cycles) best = {width, cycles};
    if (width == best_width_ && columns % width == 0) break;
  }
  return best;
}

}  // namespace einloom::detail
