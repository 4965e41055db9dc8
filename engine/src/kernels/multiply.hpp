#pragma once

// The register-blocked kernel with lanes along columns or batches; block.hpp says what it computes.

#include "kernels/arithmetic.hpp"
#include "kernels/block.hpp"

namespace einloom::detail {
namespace {

/// Where one block of sums goes.
struct Destination {
  std::byte* c;
  const Slot* rows;
  const Slot* columns;
  int row_count;
  int column_count;
};

/// The general ending, out of line so that each kernel carries only the common ones. `batch_mask`
/// is 0 if the vectors run along the columns.
template <class E>
[[gnu::noinline, gnu::flatten]] void update_vectors(const BlockOperands& operands,
                                                    const typename E::V* sums,
                                                    const Destination& given,
                                                    std::uint32_t batch_mask) {
  // Field by field: a wider load would wait for the caller's stores.
  const Destination to{given.c, given.rows, given.columns, given.row_count, given.column_count};
  const bool assigns = operands.update == Update::assign;
  for (int column = 0; column < to.column_count; ++column) {
    const auto update_rows = [&](std::int64_t offset, const auto& load, const auto& store) {
      const typename E::V* sum = sums + column;
      for (int row = 0; row < to.row_count; ++row, sum += to.column_count) {
        std::byte* const c = to.c + to.rows[row].c + offset;
        store(c, assigns ? *sum : E::updated(operands, *sum, [&] { return load(c); }));
      }
    };
    const Slot slot = to.columns[column];
    const std::uint32_t mask = batch_mask != 0 ? batch_mask : slot.mask & ~slot.second_run;
    if (mask == E::all_lanes) {
      update_rows(
          slot.c, [](auto c) { return E::load(c); }, [](auto c, auto sum) { E::store(c, sum); });
      continue;
    }
    const std::int64_t bytes = __builtin_ctz(~mask) * sizeof(typename E::T);
    update_rows(
        slot.c, [&](auto c) { return E::load(c, mask); },
        [&](auto c, auto sum) { E::store_first(c, sum, bytes); });
    if (slot.second_run == 0) continue;
    update_rows(
        slot.a, [&](auto c) { return E::load(c, slot.second_run); },
        [&](auto c, auto sum) { E::store(c, sum, slot.second_run); });
  }
}

template <class E, VectorIndex Along, bool HasA, int Rows, int Columns>
class Multiply {
 public:
  [[gnu::flatten]] static void run(const BlockTables& plan, const BlockOperands& given,
                                   Lookahead& lookahead) {
    // Local copies: the stores to c could alias the originals.
    const BlockTables tables = plan;
    const std::byte* const a = given.a;
    const std::byte* const b = given.b;
    std::byte* const c = given.c;
    const Update update = given.update;
    const bool streams = given.streams;
    const Signs<E> signs(given);
    V starts[has_fours ? max_columns_of_fours : 1];

    for (const Slot* batch = tables.batches.first; batch != end(tables.batches); ++batch) {
      for (const Slot* rows = tables.rows.first; rows != end(tables.rows); rows += Rows) {
        Panel panel;
#pragma GCC unroll 8
        for (int row = 0; row < Rows; ++row) panel.a[row] = a + batch->a + rows[row].a;
        for (const Slot* columns = tables.columns.first; columns != end(tables.columns);
             columns += Columns) {
          const Destination to{c + batch->c, rows, columns, Rows, Columns};
          std::uint32_t common_lanes = E::all_lanes;
          std::uint32_t second_runs = 0;
          bool only_last_is_ragged = true;
#pragma GCC unroll 4
          for (int column = 0; column < Columns; ++column) {
            panel.b[column] = b + batch->b + columns[column].b;
            panel.masks[column] = by_column ? columns[column].mask : batch->mask;
            only_last_is_ragged = common_lanes == E::all_lanes;
            common_lanes &= panel.masks[column];
            if constexpr (by_column) second_runs |= columns[column].second_run;
          }
          const bool whole = common_lanes == E::all_lanes;
          if (by_column && tables.summands.count >= summands_to_hide_a_miss && !streams) {
            prefetch(to);
          }

          Block sums{};
          if constexpr (has_fours) {
            V* const start = starts + (columns - tables.columns.first);
            if (rows == tables.rows.first) find_starts(start, panel, tables);
#pragma GCC unroll 32
            for (int index = 0; index < Rows * Columns; ++index)
              sums.of[0][index] = start[index % Columns];
          }
          if (has_gemm_loop && tables.summand_stride_b != 0 &&
              (E::Isa::free_masks ? only_last_is_ragged : whole) &&
              (!may_flush || given.quick_is_right)) {
            if constexpr (has_gemm_loop) accumulate_at_strides(sums, panel, tables, lookahead);
          } else if (has_quick_path && whole && given.quick_is_right) {
            accumulate<false, !has_quick_path>(sums, panel, tables, lookahead);
          } else if (may_flush && given.quick_is_right) {
            accumulate<true, !may_flush>(sums, panel, tables, lookahead);
          } else if (whole && !may_flush) {
            accumulate<false>(sums, panel, tables, lookahead);
          } else {
            accumulate<true>(sums, panel, tables, lookahead);
          }
          V results[Rows * Columns];
          sums.join(signs, results);

          if (streams && whole) {
            finish_streaming(results, to);
          } else if (update <= Update::add && second_runs == 0 && (whole || E::Isa::free_masks)) {
            finish_plainly(update, results, to, panel);
          } else {
            V spilled[Rows * Columns];
#pragma GCC unroll 32
            for (int index = 0; index < Rows * Columns; ++index) spilled[index] = results[index];
            update_vectors<typename E::Plain>(given, spilled, {to.c, rows, columns, Rows, Columns},
                                              by_column ? 0 : batch->mask);
          }
        }
      }
    }
  }

 private:
  using V = typename E::V;
  using Block = Sums<E, HasA, Rows * Columns>;

  static constexpr bool by_column = Along == VectorIndex::column;
  static constexpr int sum_count = Block::parts * Rows * Columns;
  static constexpr bool has_fours = depth_of(E::format) == 4;
  static constexpr bool may_flush = E::format == InputFormat::bfloat16_pairs;
  static constexpr bool has_quick_path =
      may_flush || (E::is_tropical && HasA && by_column && sum_count >= 8);
  static constexpr bool has_gemm_loop =
      by_column && HasA && E::arithmetic <= Arithmetic::int32 && sum_count >= least_sums_of_gemm;
  static constexpr std::int64_t summands_to_hide_a_miss = 16;

  /// A multiply-add takes about four cycles, so fewer sums than that are each split in chains.
  static constexpr int chains = sum_count <= 2 ? 4 / sum_count : 1;

  struct Panel {
    const std::byte* a[Rows];
    const std::byte* b[Columns];
    std::uint32_t masks[Columns];
  };

  static void prefetch(const Destination& to) {
#pragma GCC unroll 32
    for (int index = 0; index < Rows * Columns; ++index) {
      __builtin_prefetch(to.c + to.rows[index / Columns].c + to.columns[index % Columns].c, 1);
    }
  }

  /// What each column's sums start from: if a is flipped, less the sums of an a that was all 0.
  static void find_starts(V* starts, const Panel& panel, const BlockTables& tables) {
    V sums[Columns]{};
    const Slot* summand = tables.a_is_flipped ? tables.summands.first : end(tables.summands);
    for (; summand != end(tables.summands); ++summand) {
#pragma GCC unroll 4
      for (int column = 0; column < Columns; ++column) {
        const V b = E::load(panel.b[column] + summand->b, panel.masks[column]);
        sums[column] = E::multiply_add(E::broadcast(flipped_zeros), b, sums[column]);
      }
    }
#pragma GCC unroll 4
    for (int column = 0; column < Columns; ++column) starts[column] = -sums[column];
  }

  template <bool Masked, bool Careful>
  static void add_products(Block& sums, const Panel& panel, const Slot& summand) {
    const auto load = [&](const std::byte* from, int column) {
      if constexpr (!Masked) return E::load_b(from);
      return E::load_b(from, panel.masks[column]);
    };
    const std::int64_t a_offset = summand.a;
    const std::int64_t b_offset = summand.b;
    V b[Columns];
#pragma GCC unroll 4
    for (int column = 0; column < Columns; ++column)
      b[column] = load(panel.b[column] + b_offset, column);
#pragma GCC unroll 8
    for (int row = 0; row < Rows; ++row) {
      typename Block::Parts a{};
      if constexpr (HasA && by_column) a = Block::broadcast(panel.a[row] + a_offset);
      if constexpr (HasA && !by_column) a = Block::spread(load(panel.a[row] + a_offset, 0));
      sums.template add<Careful>(row * Columns, a, b);
    }
  }

  /// A GEMM's own loop: no table, one pointer for b, and four summands to each branch.
  static void accumulate_at_strides(Block& sums, const Panel& panel, const BlockTables& tables,
                                    Lookahead& lookahead) {
    constexpr std::int64_t b_bytes = sizeof(V) / E::widening;
    const std::int64_t a_stride = tables.summand_stride_a;
    const std::int64_t b_stride = tables.summand_stride_b;
    std::int64_t a_offset = tables.summands.first->a;
    const std::byte* b = panel.b[0] + tables.summands.first->b;
    const auto add_next = [&] {
      V vectors[Columns];
#pragma GCC unroll 4
      for (int column = 0; column < Columns; ++column) {
        const bool is_masked = E::Isa::free_masks && column + 1 == Columns;
        vectors[column] = is_masked ? E::load_b(b + column * b_bytes, panel.masks[column])
                                    : E::load_b(b + column * b_bytes);
      }
#pragma GCC unroll 8
      for (int row = 0; row < Rows; ++row)
        sums.template add<false>(row * Columns, Block::broadcast(panel.a[row] + a_offset), vectors);
      a_offset += a_stride;
      b += b_stride;
    };
    std::int64_t left = tables.summands.count;
    for (; left >= summands_per_tick; left -= summands_per_tick) {
      tick(lookahead, tables.lookahead_lines);
      // GCC unrolls a part of a loop late, and so keeps each sum in one register. If a whole loop
      // of four is unrolled, it moves them about.
#pragma GCC unroll 4
      for (int summand = 0; summand < summands_per_tick; ++summand) add_next();
    }
    if (left > 0) tick(lookahead, tables.lookahead_lines);
#pragma GCC unroll 1
    for (; left > 0; --left) add_next();
  }

  template <bool Masked, bool Careful = true>
  static void accumulate(Block& sums, const Panel& panel, const BlockTables& tables,
                         Lookahead& lookahead) {
    const Slots summands = tables.summands;
    const Slot* summand = summands.first;
    if (chains > 1 && tables.chains && summands.count >= summands_per_tick) {
      Block chain[chains]{};
      while (end(summands) - summand >= summands_per_tick) {
        tick(lookahead, tables.lookahead_lines);
#pragma GCC unroll 1
        for (const Slot* stop = summand + summands_per_tick; summand != stop; summand += chains) {
#pragma GCC unroll 4
          for (int link = 0; link < chains; ++link)
            add_products<Masked, Careful>(chain[link], panel, summand[link]);
        }
      }
#pragma GCC unroll 4
      for (int link = 0; link < chains; ++link) sums.add(chain[link]);
      if (summand == end(summands)) return;
    }
    do {
      tick(lookahead, tables.lookahead_lines);
      const bool is_last =
          tables.lookahead_lines == 0 || end(summands) - summand <= summands_per_tick;
      const Slot* const stop = is_last ? end(summands) : summand + summands_per_tick;
      do add_products<Masked, Careful>(sums, panel, *summand);
      while (++summand != stop);
    } while (summand != end(summands));
  }

  static void finish_plainly(Update update, V* results, const Destination& to, const Panel& panel) {
    std::int64_t column_offsets[Columns];
#pragma GCC unroll 4
    for (int column = 0; column < Columns; ++column) column_offsets[column] = to.columns[column].c;
    if (update == Update::add) {
#pragma GCC unroll 32
      for (int index = 0; index < Rows * Columns; ++index) {
        const std::byte* c = to.c + to.rows[index / Columns].c + column_offsets[index % Columns];
        results[index] =
            E::add(results[index],
                   E::Isa::free_masks ? E::load(c, panel.masks[index % Columns]) : E::load(c));
      }
    }
#pragma GCC unroll 8
    for (int row = 0; row < Rows; ++row) {
      std::byte* c = to.c + to.rows[row].c;
#pragma GCC unroll 4
      for (int column = 0; column < Columns; ++column) {
        const V result = results[row * Columns + column];
        if constexpr (E::Isa::free_masks) {
          E::store(c + column_offsets[column], result, panel.masks[column]);
        } else {
          E::store(c + column_offsets[column], result);
        }
      }
    }
  }

  static void finish_streaming(const V* results, const Destination& to) {
#pragma GCC unroll 32
    for (int index = 0; index < Rows * Columns; ++index) {
      E::Isa::stream(to.c + to.rows[index / Columns].c + to.columns[index % Columns].c,
                     Raw<float, sizeof(V)>(results[index]));
    }
  }
};

}  // namespace
}  // namespace einloom::detail
