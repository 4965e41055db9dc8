#pragma once

// The kernel for steps that use each element about once; block.hpp says what it computes. It passes
// along each run of c with a few summands at a time, so memory is read as a few plain streams.

#include "kernels/arithmetic.hpp"
#include "kernels/block.hpp"
#include "kernels/streams.hpp"

namespace einloom::detail {
namespace {

template <class E, VectorIndex Along, bool HasA>
class Sweep {
 public:
  [[gnu::flatten]] static void run(const BlockTables& tables, const BlockOperands& operands,
                                   Lookahead& lookahead) {
    BlockOperands first = operands;
    BlockOperands later = operands;
    continue_sum(later);
    later.streams = false;
    const BlockOperands* update = &first;
    for (const Slot* batch = tables.batches.first; batch != end(tables.batches); ++batch) {
      for (const Slot* row = tables.rows.first; row != end(tables.rows); ++row) {
        for (const Slot* column = tables.columns.first; column != end(tables.columns); ++column) {
          const Run run{operands.a + batch->a + row->a, operands.b + batch->b + column->b,
                        operands.c + batch->c + row->c + column->c, tables.run_bytes,
                        tables.run_order};
          for (Slots left = tables.summands; left.count > 0; update = &later) {
            tick(lookahead, tables.lookahead_lines);
            const std::int64_t count = left.count >= most ? most : left.count >= 4 ? 4 : left.count;
            left.count -= count;
            first.streams = operands.streams && left.count == 0;
            sweep(run, {left.first, count}, *update);
            left.first += count;
          }
          update = &first;
        }
      }
    }
  }

 private:
  using V = typename E::V;
  using Sum = Sums<E, HasA, 1>;

  static constexpr int most = summands_per_pass(Along, E::is_complex);
  static constexpr std::int64_t vector_bytes = sizeof(V);
  static constexpr std::int64_t element_bytes = E::parts * sizeof(typename E::T);
  static constexpr std::int64_t line_bytes = 64;
  static constexpr std::int64_t bytes_worth_aligning = 24 * vector_bytes;

  struct Span {
    std::int64_t begin;
    std::int64_t end;
  };

  struct Run {
    const std::byte* a;
    const std::byte* b;
    std::byte* c;
    std::int64_t bytes;
    RunOrder order;
  };

  static std::int64_t in_b(std::uint64_t bytes) { return bytes / E::widening; }

  using Loop = void (*)(const Run&, const Slot*, const BlockOperands&, Span, bool);

  /// Returns the bytes that it took from the start of `span`.
  [[gnu::noinline]] static std::int64_t pass_in_bursts(Loop loop, const Run& run, Slots summands,
                                                       const BlockOperands& operands, Span span,
                                                       bool streams) {
    return for_each_burst(
        span.end - span.begin, run.order, [&](std::int64_t at, std::int64_t ahead) {
          at += span.begin;
          for (const Slot* summand = summands.first; ahead != 0 && summand != end(summands);
               ++summand) {
            if (Along == VectorIndex::batch)
              prefetch_bytes<burst_bytes>(run.a + summand->a + at + ahead);
            prefetch_bytes<burst_bytes / E::widening>(run.b + summand->b + in_b(at) + ahead);
          }
          loop(run, summands.first, operands, {at, at + burst_bytes}, streams);
        });
  }

  /// One pass. Only its whole vectors have a loop for each number of summands.
  static void sweep(const Run& run, Slots summands, const BlockOperands& operands) {
    const bool streams = operands.streams && operands.update == Update::assign &&
                         reinterpret_cast<std::uintptr_t>(run.c) % element_bytes == 0;
    const bool follows_c = summands.count == 1 || streams || E::widening > 1;
    // Scaling starts at 0, since the compiler may round it otherwise in a part of a vector, and
    // which elements fall in one must not depend on the address.
    const bool aligns =
        streams || (run.bytes >= bytes_worth_aligning && operands.update <= Update::add);
    const std::byte* anchor = follows_c ? run.c : run.b + summands.first->b;
    const std::int64_t to_aligned =
        aligns ? -reinterpret_cast<std::uintptr_t>(anchor) & (vector_bytes - element_bytes) : 0;
    const std::int64_t begin = to_aligned < run.bytes ? to_aligned : 0;
    const Span body{begin, begin + ((run.bytes - begin) & -vector_bytes)};

    static constexpr Loop passes[]{pass<1>, pass<2>, pass<3>, pass<4>, pass<most>};
    const auto loop = passes[summands.count > 4 ? 4 : summands.count - 1];
    const auto pass_over = [&](Span span, bool streamed) {
      if (run.order.streams > 1 || run.order.read_ahead_bytes != 0)
        span.begin += pass_in_bursts(loop, run, summands, operands, span, streamed);
      if (span.begin != span.end) loop(run, summands.first, operands, span, streamed);
    };
    if (const Span lines = whole_lines(run.c, body); streams && lines.begin < lines.end) {
      pass_over({body.begin, lines.begin}, false);
      pass_over(lines, true);
      pass_over({lines.end, body.end}, false);
    } else {
      pass_over(body, false);
    }
    const int sides = body.end == run.bytes ? 1 : 2;
#pragma GCC unroll 1
    for (int side = body.begin == 0 ? 1 : 0; side < sides; ++side)
      update_part(run, summands, operands,
                  side == 0 ? Span{0, body.begin} : Span{body.end, run.bytes});
  }

  /// Of less than a vector.
  static void update_part(const Run& run, Slots summands, const BlockOperands& operands,
                          Span part) {
    const std::int64_t bytes = part.end - part.begin;
    const auto load = [&](const std::byte* from) {
      return E::load_first_b(from + in_b(part.begin), in_b(bytes));
    };
    Sum sum{};
    for (const Slot* summand = summands.first; summand != end(summands); ++summand) {
      typename Sum::Parts a{};
      if constexpr (Along == VectorIndex::batch) {
        a = Sum::spread(load(run.a + summand->a));
      } else if constexpr (HasA) {
        a = Sum::broadcast(run.a + summand->a);
      }
      const V terms[]{load(run.b + summand->b)};
      sum.add(0, a, terms);
    }
    V result;
    sum.join(Signs<E>(operands), &result);
    std::byte* const c = run.c + part.begin;
    E::store_first(c, E::updated(operands, result, [&] { return E::load_first(c, bytes); }), bytes);
  }

  /// Of one or more whole vectors.
  template <int Count>
  [[gnu::noinline, gnu::flatten]] static void pass(const Run& run, const Slot* summands,
                                                   const BlockOperands& operands, Span body,
                                                   bool streams) {
    const Signs<E> signs(operands);
    const std::byte* a[Count];
    const std::byte* b[Count];
    typename Sum::Parts factors[Count]{};
#pragma GCC unroll 8
    for (int index = 0; index < Count; ++index) {
      a[index] = run.a + summands[index].a;
      b[index] = run.b + summands[index].b;
      if constexpr (HasA && Along == VectorIndex::column) factors[index] = Sum::broadcast(a[index]);
    }
    const auto sum_at = [&](std::int64_t at) {
      Sum sum{};
#pragma GCC unroll 8
      for (int index = 0; index < Count; ++index) {
        const V terms[]{E::load_b(b[index] + in_b(at))};
        if constexpr (Along == VectorIndex::batch) {
          sum.add(0, Sum::spread(E::load(a[index] + at)), terms);
        } else {
          sum.add(0, factors[index], terms);
        }
      }
      V result;
      sum.join(signs, &result);
      return result;
    };

    std::byte* const c = run.c;
    const Update update = operands.update;
    std::int64_t at = body.begin;
    if (streams || update > Update::add) {
      do {
        const V sum = sum_at(at);
        if (streams) {
          E::Isa::stream(c + at, Raw<float, sizeof(V)>(E::storable(sum)));
        } else {
          E::store(c + at, E::scaled(operands, sum, [&] { return E::load(c + at); }));
        }
      } while ((at += vector_bytes) != body.end);
    } else if (update == Update::add) {
      do E::store(c + at, E::storable(E::add(sum_at(at), E::load(c + at))));
      while ((at += vector_bytes) != body.end);
    } else {
      // Only the shortest loops gain from unrolling.
      if constexpr (Count <= 2) {
#pragma GCC unroll 2
        for (; at != body.end; at += vector_bytes) E::store(c + at, E::storable(sum_at(at)));
      } else {
        do E::store(c + at, E::storable(sum_at(at)));
        while ((at += vector_bytes) != body.end);
      }
    }
  }

  static Span whole_lines(const std::byte* c, Span span) {
    const auto address = reinterpret_cast<std::intptr_t>(c);
    return {span.begin + (-(address + span.begin) & (line_bytes - 1)),
            span.end - ((address + span.end) & (line_bytes - 1))};
  }
};

}  // namespace
}  // namespace einloom::detail
