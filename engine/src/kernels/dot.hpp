#pragma once

// The kernels with lanes along runs of summands; block.hpp says what they compute.

#include "kernels/arithmetic.hpp"
#include "kernels/block.hpp"
#include "kernels/streams.hpp"

namespace einloom::detail {
namespace {

/// The first lane of a sum after `Dot::reduce`, which reverses the bits of its place in a vector.
template <class E>
constexpr int lane_of(int sum) {
  int place = sum - sum % E::per_vector;
  for (int bit = 1; bit < E::per_vector; bit *= 2)
    place += (sum & bit) != 0 ? E::per_vector / 2 / bit : 0;
  return place * E::parts;
}

/// The general ending, out of line so that each kernel carries only the common ones.
template <class E>
[[gnu::noinline, gnu::flatten]] void update_elements(const BlockOperands& operands,
                                                     const typename E::T* sums,
                                                     const std::uint8_t* lanes, std::byte* c,
                                                     const Slot* rows, const Slot* columns,
                                                     int row_count, int column_count) {
  constexpr std::int64_t bytes = E::parts * sizeof(typename E::T);
  const auto load = [](const void* from) {
    typename E::V element{};
    __builtin_memcpy(&element, from, bytes);
    return element;
  };
  for (int row = 0; row < row_count; ++row) {
    for (int column = 0; column < column_count; ++column) {
      std::byte* const to = c + rows[row].c + columns[column].c;
      const auto result = E::updated(operands, load(sums + *lanes++), [&] { return load(to); });
      __builtin_memcpy(to, &result, bytes);
    }
  }
}

/// A long run is read in aligned vectors, which turns the lanes of its chains round by an amount
/// that depends on the address. They are added up by halves, which gives the same bits however they
/// are turned.
template <class E, bool HasA, int Rows, int Columns>
class Dot {
 public:
  [[gnu::flatten]] static void run(const BlockTables& plan, const BlockOperands& given,
                                   Lookahead& lookahead) {
    // Local copies: the stores to c could alias the originals.
    const BlockTables tables = plan;
    const std::byte* const a = given.a;
    const std::byte* const b = given.b;
    std::byte* const c = given.c;
    const Update update = given.update;
    const Signs<E> signs(given);
    const bool is_long = tables.run_bytes * tables.summands.count >= long_bytes;

    for (const Slot* batch = tables.batches.first; batch != end(tables.batches); ++batch) {
      for (const Slot* rows = tables.rows.first; rows != end(tables.rows); rows += Rows) {
        Panel panel;
        panel.zeros = tables.a_is_flipped ? flipped_zeros : 0;
#pragma GCC unroll 4
        for (int row = 0; row < Rows; ++row) panel.a[row] = a + batch->a + rows[row].a;
        for (const Slot* columns = tables.columns.first; columns != end(tables.columns);
             columns += Columns) {
#pragma GCC unroll 4
          for (int column = 0; column < Columns; ++column)
            panel.b[column] = b + batch->b + columns[column].b;
          V results[count + extra];
          if (chains > 1 && is_long && (is_exact || tables.chains)) {
            sums_of<chains>(panel, tables, lookahead).join(signs, results);
          } else {
            sums_of<1>(panel, tables, lookahead).join(signs, results);
          }
#pragma GCC unroll 16
          for (int index = 0; index < (extra > 0 ? count : 0); ++index)
            results[index] -= results[count + index % Columns];
          finish(given, update, results, c + batch->c, rows, columns);
        }
      }
    }
  }

 private:
  using T = typename E::T;
  using V = typename E::V;

  static constexpr int count = Rows * Columns;

  /// Fours have one more row, of an a that is all 0, whose sums are taken off the others.
  static constexpr int extra = depth_of(E::format) == 4 ? Columns : 0;

  using Block = Sums<E, HasA, count + extra>;

  static constexpr int chains = chains_of_dot(Block::parts * count);

  /// Whether the order of the terms is of no account.
  static constexpr bool is_exact = std::is_integral_v<T> || E::is_tropical;

  static constexpr std::int64_t vector_bytes = sizeof(V);
  static constexpr std::int64_t b_bytes = vector_bytes / E::widening;  ///< Of a vector.
  static constexpr std::int64_t tick_bytes = summands_per_tick * b_bytes;
  static constexpr std::int64_t long_bytes = 12 * vector_bytes;

  static constexpr bool a_streams = HasA && Rows >= Columns && E::format == InputFormat::plain;
  static constexpr bool b_streams = Columns >= Rows || E::format != InputFormat::plain;

  struct Panel {
    const std::byte* a[Rows];
    const std::byte* b[Columns];
    std::uint32_t zeros;
  };

  /// As in a norm. Reading each vector once leaves room for twice as many loads in flight.
  static constexpr bool may_repeat_operand = HasA && count == 1 && E::format == InputFormat::plain;
  static bool repeats_operand(const Panel& panel, const BlockTables& tables) {
    const Slot& run = *tables.summands.first;
    return may_repeat_operand && tables.summands.count == 1 &&
           panel.a[0] + run.a == panel.b[0] + run.b;
  }

  template <bool RepeatsOperand, class LoadA, class LoadB>
  static void add_products(Block& sums, const Panel& panel, std::int64_t a_offset,
                           std::int64_t b_offset, const LoadA& load_a, const LoadB& load_b) {
    V b[Columns];
#pragma GCC unroll 4
    for (int column = 0; column < Columns; ++column) b[column] = load_b(panel.b[column] + b_offset);
#pragma GCC unroll 4
    for (int row = 0; row < Rows; ++row) {
      typename Block::Parts a{};
      if constexpr (HasA)
        a = Block::spread(RepeatsOperand ? b[0] : load_a(panel.a[row] + a_offset));
      sums.add(row * Columns, a, b);
    }
    if constexpr (extra > 0) sums.add(count, Block::spread(E::broadcast(panel.zeros)), b);
  }

  template <std::int64_t Bytes, bool RepeatsOperand>
  static void read_ahead(const Panel& panel, std::int64_t a_offset, std::int64_t b_offset) {
#pragma GCC unroll 4
    for (int row = 0; a_streams && !RepeatsOperand && row < Rows; ++row)
      prefetch_bytes<Bytes>(panel.a[row] + a_offset);
#pragma GCC unroll 4
    for (int column = 0; b_streams && column < Columns; ++column)
      prefetch_bytes<Bytes>(panel.b[column] + b_offset);
  }

  static constexpr bool may_cut_runs =
      cuts_runs({E::arithmetic, VectorIndex::summand, HasA, Rows, Columns, false, E::format});

  /// Adds most of a run as several streams, and returns the bytes that it took.
  template <bool RepeatsOperand>
  static std::int64_t add_streams(Block (&chain)[chains], const Panel& panel, const Slot& run,
                                  const BlockTables& tables) {
    const auto whole = [](const std::byte* from) { return E::load(from); };
    return for_each_burst(
        tables.run_bytes, tables.run_order, [&](std::int64_t at, std::int64_t ahead) {
          if (ahead != 0)
            read_ahead<burst_bytes, RepeatsOperand>(panel, run.a + at + ahead, run.b + at + ahead);
          for (const std::int64_t stop = at + burst_bytes; at != stop;
               at += chains * vector_bytes) {
#pragma GCC unroll 8
            for (int link = 0; link < chains; ++link) {
              const std::int64_t offset = at + link * vector_bytes;
              add_products<RepeatsOperand>(chain[link], panel, run.a + offset, run.b + offset,
                                           whole, whole);
            }
          }
        });
  }

  /// How far the larger operand's run starts past a whole vector, where it pays to mind that.
  static std::int64_t shift_of(const Panel& panel, const BlockTables& tables) {
    if (sizeof(T) < 4 || tables.summands.count > 1 || tables.run_bytes < tick_bytes) return 0;
    // Streams would then end at other elements, and so round otherwise.
    if (tables.run_order.streams > 1) return 0;
    const std::byte* start = a_streams ? panel.a[0] : panel.b[0];
    return reinterpret_cast<std::uintptr_t>(start) & (sizeof(V) - E::parts * sizeof(T));
  }

  template <int Chains>
  static Block sums_of(const Panel& panel, const BlockTables& tables, Lookahead& lookahead) {
    constexpr std::int64_t round_bytes = Chains * b_bytes;
    constexpr bool may_be_long = Chains == chains || !is_exact;
    const auto whole_a = [](const std::byte* from) { return E::load(from); };
    const auto whole_b = [](const std::byte* from) { return E::load_b(from); };
    Block chain[Chains]{};
    const auto add_next = [&](std::int64_t a_offset, std::int64_t b_offset, const auto&... loads) {
      Block first = chain[0];
      add_products<false>(first, panel, a_offset, b_offset, loads...);
#pragma GCC unroll 8
      for (int link = 1; link < Chains; ++link) chain[link - 1] = chain[link];
      chain[Chains - 1] = first;
    };

    std::int64_t start = 0;
    if constexpr (may_be_long && sizeof(T) >= 4 && E::format == InputFormat::plain) {
      if (const std::int64_t shift = shift_of(panel, tables); shift != 0) {
        const std::uint32_t mask = E::all_lanes << (shift / sizeof(T)) & E::all_lanes;
        const auto load = [&](auto from) { return E::padded(E::load(from, mask), mask); };
        add_next(-shift, -shift, load, load);
        start = vector_bytes - shift;
      }
    }
    if constexpr (may_cut_runs && Chains == chains) {
      for (const Slot* run = tables.summands.first;
           tables.run_order.streams > 1 && run != end(tables.summands); ++run) {
        start = repeats_operand(panel, tables)
                    ? add_streams<may_repeat_operand>(chain, panel, *run, tables)
                    : add_streams<false>(chain, panel, *run, tables);
      }
    }
    const std::int64_t bytes = tables.run_bytes / E::widening - start;
    const std::int64_t in_rounds = bytes & -round_bytes;
    const std::int64_t in_vectors = bytes & -b_bytes;
    const Slot* run = tables.summands.first;
    do {
      std::int64_t a_offset = run->a + start;
      std::int64_t b_offset = run->b + start;
      const std::int64_t rounds_end = b_offset + in_rounds;
      const std::int64_t vectors_end = b_offset + in_vectors;
      do {
        std::int64_t stop = rounds_end;
        if (tables.lookahead_lines != 0) {
          tick(lookahead, tables.lookahead_lines);
          if (stop - b_offset > tick_bytes) stop = b_offset + tick_bytes;
        }
        const auto add_rounds = [&]<bool RepeatsOperand>(
                                    std::bool_constant<RepeatsOperand> /*repeats*/) {
          for (; b_offset != stop; a_offset += Chains * vector_bytes, b_offset += round_bytes) {
            if (const std::int64_t ahead = tables.run_order.read_ahead_bytes;
                may_be_long && ahead != 0)
              read_ahead<round_bytes, RepeatsOperand>(panel, a_offset + ahead, b_offset + ahead);
#pragma GCC unroll 8
            for (int link = 0; link < Chains; ++link) {
              add_products<RepeatsOperand>(chain[link], panel, a_offset + link * vector_bytes,
                                           b_offset + link * b_bytes, whole_a, whole_b);
            }
          }
        };
        if (Chains > 1 && repeats_operand(panel, tables)) {
          add_rounds(std::bool_constant<(Chains > 1 && may_repeat_operand)>{});
        } else {
          add_rounds(std::false_type{});
        }
      } while (b_offset != rounds_end);
      for (; Chains > 1 && b_offset != vectors_end; a_offset += vector_bytes, b_offset += b_bytes)
        add_next(a_offset, b_offset, whole_a, whole_b);
      if (bytes == in_vectors) continue;
      const std::int64_t rest = bytes - in_vectors;
      const std::uint32_t mask = E::is_tropical ? (1U << rest / std::int64_t{sizeof(T)}) - 1 : 0;
      add_next(
          a_offset, b_offset,
          [&](auto from) { return E::padded(E::load_first(from, rest * E::widening), mask); },
          [&](auto from) { return E::padded(E::load_first_b(from, rest), mask); });
    } while (++run != end(tables.summands));

    add_halves<Chains / 2>(chain);
    return chain[0];
  }

  template <int Half>
  static void add_halves(Block* chain) {
    if constexpr (Half > 0) {
#pragma GCC unroll 4
      for (int link = 0; link < Half; ++link) chain[link].add(chain[link + Half]);
      add_halves<Half / 2>(chain);
    }
  }

  /// Halves the vectors and the elements of each sum together, until each sum is one element.
  template <int Count, int Half>
  static void reduce(V* vectors) {
    if constexpr (Half > 0) {
#pragma GCC unroll 16
      for (int index = 0; index < Count; index += 2) {
        const V x = vectors[index];
        const V y = vectors[index + 1 < Count ? index + 1 : index];
        vectors[index / 2] = E::add(shuffle<Exchange<E::lanes, Half * E::parts, 0>>(x, y),
                                    shuffle<Exchange<E::lanes, Half * E::parts, 1>>(x, y));
      }
      reduce<(Count + 1) / 2, Half / 2>(vectors);
    }
  }

  static void finish(const BlockOperands& operands, Update update, V* results, std::byte* c,
                     const Slot* rows, const Slot* columns) {
    reduce<count, E::per_vector / 2>(results);
    constexpr int vectors = (count + E::per_vector - 1) / E::per_vector;
    T dots[vectors * E::lanes];
#pragma GCC unroll 16
    for (int index = 0; index < vectors; ++index)
      store_bytes(dots + index * E::lanes, results[index]);
    const auto element = [&](int index) {
      return c + rows[index / Columns].c + columns[index % Columns].c;
    };
    [&]<int... Index>(std::integer_sequence<int, Index...> /*all*/) {
      static constexpr std::uint8_t lanes[]{lane_of<E>(Index)...};
      if (update > (E::is_tropical ? Update::assign : Update::add)) {
        update_elements<typename E::Plain>(operands, dots, lanes, c, rows, columns, Rows, Columns);
      } else {
        const bool adds = !E::is_tropical && update == Update::add;
        (put(adds, dots + lanes[Index], element(Index)), ...);
      }
    }(std::make_integer_sequence<int, count>{});
  }

  static void put(bool adds, const T* dot, std::byte* element) {
    T* c = reinterpret_cast<T*>(element);
#pragma GCC unroll 2
    for (int part = 0; part < E::parts; ++part) c[part] = adds ? c[part] + dot[part] : dot[part];
  }
};

/// The dot of bools, which stops once it is true.
template <class E, bool HasA>
class Any {
 public:
  [[gnu::flatten]] static void run(const BlockTables& plan, const BlockOperands& given,
                                   Lookahead& /*lookahead*/) {
    const BlockTables tables = plan;
    const BlockOperands operands = given;
    const bool counts_sum = operands.alpha.integer != 0;
    const bool counts_c = operands.update == Update::add ||
                          (operands.update == Update::scale_and_add && operands.beta.integer != 0);
    for (const Slot* batch = tables.batches.first; batch != end(tables.batches); ++batch) {
      for (const Slot* row = tables.rows.first; row != end(tables.rows); ++row) {
        for (const Slot* column = tables.columns.first; column != end(tables.columns); ++column) {
          std::byte& c = operands.c[batch->c + row->c + column->c];
          bool found = counts_c && c != std::byte{0};
          for (const Slot* run = tables.summands.first;
               counts_sum && !found && run != end(tables.summands); ++run) {
            found = holds_true(operands.a + batch->a + row->a + run->a,
                               operands.b + batch->b + column->b + run->b, tables.run_bytes);
          }
          c = static_cast<std::byte>(found);
        }
      }
    }
  }

 private:
  using V = typename E::V;
  static constexpr std::int64_t vector_bytes = sizeof(V);
  static constexpr int vectors_between_tests = 4;

  static bool holds_true(const std::byte* a, const std::byte* b, std::int64_t bytes) {
    const auto terms = [&](std::int64_t at, V found) {
      return HasA ? E::multiply_add(E::load(a + at), E::load(b + at), found)
                  : E::add(found, E::load(b + at));
    };
    if (bytes < vector_bytes) {
      const V last = E::load_first(b, bytes);
      return E::any(HasA ? E::multiply_add(E::load_first(a, bytes), last, V{}) : last);
    }
    if (E::any(terms(0, V{}))) return true;
    std::int64_t at = vector_bytes;
    for (; at + vectors_between_tests * vector_bytes <= bytes;) {
      V found{};
#pragma GCC unroll 4
      for (int vector = 0; vector < vectors_between_tests; ++vector, at += vector_bytes)
        found = terms(at, found);
      if (E::any(found)) return true;
    }
    V found = terms(bytes - vector_bytes, V{});
    for (; at + vector_bytes < bytes; at += vector_bytes) found = terms(at, found);
    return E::any(found);
  }
};

}  // namespace
}  // namespace einloom::detail
