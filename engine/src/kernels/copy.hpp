#pragma once

// The kernels that move.hpp describes.

#include "kernels/move.hpp"
#include "kernels/vector.hpp"

namespace einloom::detail {
namespace {

template <class Body>
[[gnu::always_inline]] inline void for_each_hop(Hops hops, const std::byte* from, std::byte* to,
                                                const Body& body) {
  for (const Hop* hop = hops.first; hop != hops.first + hops.count; ++hop) {
    body(from + hop->from, to + hop->to);
  }
}

/// As `for_each_hop` on the inner hops, with ticks.
template <class Body>
[[gnu::always_inline]] inline void for_each_inner_hop(const MoveTables& tables,
                                                      Lookahead& lookahead, const std::byte* from,
                                                      std::byte* to, const Body& body) {
  for (std::int64_t done = 0; done < tables.inner.count; done += hops_per_tick) {
    tick(lookahead, tables.lookahead_lines);
    const std::int64_t left = tables.inner.count - done;
    for_each_hop({tables.inner.first + done, left < hops_per_tick ? left : hops_per_tick}, from, to,
                 body);
  }
}

template <int Bytes>
[[gnu::always_inline]] inline void copy_unit(const std::byte* from, std::byte* to) {
  store_bytes(to, load_bytes<Raw<std::uint8_t, Bytes>>(from));
}

template <int Bytes>
[[gnu::flatten]] void copy_elements(const MoveTables& tables, const std::byte* source,
                                    std::byte* target, Lookahead& lookahead) {
  const MoveTables local = tables;
  for_each_hop(local.outer, source, target, [&](const std::byte* from, std::byte* to) {
    for_each_inner_hop(local, lookahead, from, to, [](auto x, auto y) { copy_unit<Bytes>(x, y); });
  });
}

inline constexpr int filled_bytes = 64;

/// With one element, of which there is room for `filled_bytes` at least.
template <int Bytes>
void fill(const std::byte* from, std::byte* to, std::int64_t bytes) {
  std::byte pattern[filled_bytes];
#pragma GCC unroll 64
  for (int at = 0; at < filled_bytes; at += Bytes) copy_unit<Bytes>(from, pattern + at);
  for (std::int64_t at = 0; at + filled_bytes < bytes; at += filled_bytes)
    __builtin_memcpy(to + at, pattern, filled_bytes);
  __builtin_memcpy(to + bytes - filled_bytes, pattern, filled_bytes);
}

/// One load in a plain loop, so that the hardware's prefetcher sees its stride.
template <int Bytes>
[[gnu::flatten]] void copy_strided(const MoveTables& tables, const std::byte* source,
                                   std::byte* target, Lookahead& lookahead) {
  const Hop stride = *tables.inner.first;
  const std::int64_t count = tables.inner.count;
  const int lines = tables.lookahead_lines;
  for_each_hop(tables.outer, source, target, [&](const std::byte* from, std::byte* to) {
    if constexpr (Bytes < filled_bytes) {
      if (stride.from == 0 && stride.to == Bytes && count * Bytes >= filled_bytes)
        return fill<Bytes>(from, to, count * Bytes);
    }
    for (std::int64_t index = 0; index < count;) {
      tick(lookahead, lines);
      const std::int64_t stop =
          lines == 0 || count - index < hops_per_tick ? count : index + hops_per_tick;
#pragma GCC unroll 4
      for (; index < stop; ++index)
        copy_unit<Bytes>(from + index * stride.from, to + index * stride.to);
    }
  });
}

template <int Bytes>
[[gnu::flatten]] void copy_runs(const MoveTables& tables, const std::byte* source,
                                std::byte* target, Lookahead& lookahead) {
  const Hops inner = tables.inner;
  const std::int64_t last = tables.run_bytes - Bytes;
  const int lookahead_lines = tables.lookahead_lines;
  for_each_hop(tables.outer, source, target, [&](const std::byte* outer_from, std::byte* outer_to) {
    for_each_hop(inner, outer_from, outer_to, [&](const std::byte* from, std::byte* to) {
      std::int64_t at = 0;
      do {
        tick(lookahead, lookahead_lines);
        const std::int64_t stop =
            last - at < hops_per_tick * Bytes ? last : at + hops_per_tick * Bytes;
        for (; at < stop; at += Bytes) copy_unit<Bytes>(from + at, to + at);
      } while (at < last);
      copy_unit<Bytes>(from + last, to + last);
    });
  });
}

/// Such stores do not read the line first, which halves the traffic. The caller fences them.
template <class Isa>
[[gnu::flatten]] void stream_runs(const MoveTables& tables, const std::byte* source,
                                  std::byte* target, Lookahead& lookahead) {
  using V = Raw<float, Isa::bytes>;
  constexpr std::int64_t line = 64;
  const MoveTables local = tables;
  for_each_hop(local.outer, source, target, [&](const std::byte* outer_from, std::byte* outer_to) {
    for_each_hop(local.inner, outer_from, outer_to, [&](const std::byte* from, std::byte* to) {
      std::int64_t at = -reinterpret_cast<std::uintptr_t>(to) % line;
      if (at > local.run_bytes) at = local.run_bytes;
      if (at != 0) __builtin_memcpy(to, from, at);
      while (local.run_bytes - at >= line) {
        tick(lookahead, local.lookahead_lines);
        for (int lines = 0; lines < hops_per_tick && local.run_bytes - at >= line;
             ++lines, at += line) {
#pragma GCC unroll 4
          for (int part = 0; part < line; part += Isa::bytes)
            Isa::stream(to + at + part, load_bytes<V>(from + at + part));
        }
      }
      if (at != local.run_bytes) __builtin_memcpy(to + at, from + at, local.run_bytes - at);
    });
  });
}

/// Interleaves the low or high halves of each 16 bytes, which every ISA does in one instruction.
template <int Lanes, int LanesIn16Bytes, int High>
struct Interleave {
  static constexpr int source(int lane) {
    const int place = lane % LanesIn16Bytes;
    return lane - place + High * LanesIn16Bytes / 2 + place / 2 + place % 2 * Lanes;
  }
};

template <int ElementBytes, int Side>
class Transpose {
 public:
  [[gnu::flatten]] static void run(const MoveTables& tables, const std::byte* source,
                                   std::byte* target, Lookahead& lookahead) {
    const bool writes_in_order = tables.writes_in_order;
    const Hops slow = writes_in_order ? tables.across : tables.inner;
    const Hops fast = writes_in_order ? tables.inner : tables.across;
    for_each_hop(tables.outer, source, target, [&](const std::byte* from, std::byte* to) {
      for (std::int64_t i = 0; i < slow.count; i += Side) {
        const Hop* slow_hops = slow.first + (i + Side <= slow.count ? i : slow.count - Side);
        for (std::int64_t j = 0; j < fast.count; j += Side) {
          const Hop* fast_hops = fast.first + (j + Side <= fast.count ? j : fast.count - Side);
          const Hop* reads = writes_in_order ? fast_hops : slow_hops;
          const Hop* writes = writes_in_order ? slow_hops : fast_hops;
          tick(lookahead, tables.lookahead_lines);
          block(from + writes->from, reads, to + reads->to, writes);
        }
      }
    });
  }

 private:
  using Lane =
      std::conditional_t<ElementBytes == 1, std::uint8_t,
                         std::conditional_t<ElementBytes == 2, std::uint16_t,
                                            std::conditional_t<ElementBytes == 4, float, double>>>;
  using V = Raw<Lane, ElementBytes * Side>;

  static constexpr int lanes = sizeof(V) / sizeof(Lane);
  static constexpr int in_16_bytes = ElementBytes < 16 ? 16 / ElementBytes : 1;

  /// Transposes each 16-byte square in place.
  template <int Done>
  static void interleave(V* rows) {
    if constexpr (Done < in_16_bytes) {
      V mixed[Side];
#pragma GCC unroll 8
      for (int row = 0; row < Side; row += 2) {
        const int first = row - row % in_16_bytes / 2;
        const V x = rows[first];
        const V y = rows[first + in_16_bytes / 2];
        mixed[row] = shuffle<Interleave<lanes, in_16_bytes, 0>>(x, y);
        mixed[row + 1] = shuffle<Interleave<lanes, in_16_bytes, 1>>(x, y);
      }
#pragma GCC unroll 16
      for (int row = 0; row < Side; ++row) rows[row] = mixed[row];
      interleave<2 * Done>(rows);
    }
  }

  /// Then transposes the grid of those squares.
  template <int Distance>
  static void exchange(V* rows) {
    if constexpr (Distance < Side) {
#pragma GCC unroll 16
      for (int row = 0; row < Side; ++row) {
        if ((row & Distance) != 0) continue;
        const V x = rows[row];
        const V y = rows[row + Distance];
        rows[row] = shuffle<Exchange<lanes, Distance * lanes / Side, 0>>(x, y);
        rows[row + Distance] = shuffle<Exchange<lanes, Distance * lanes / Side, 1>>(x, y);
      }
      exchange<2 * Distance>(rows);
    }
  }

  static void block(const std::byte* from, const Hop* reads, std::byte* to, const Hop* writes) {
    V rows[Side];
#pragma GCC unroll 16
    for (int row = 0; row < Side; ++row) rows[row] = load_bytes<V>(from + reads[row].from);
    interleave<1>(rows);
    exchange<in_16_bytes>(rows);
#pragma GCC unroll 16
    for (int row = 0; row < Side; ++row) store_bytes(to + writes[row].to, rows[row]);
  }
};

template <class Isa, int Windows>
[[gnu::flatten]] void shuffle_windows(const MoveTables& tables, const std::byte* source,
                                      std::byte* target, Lookahead& lookahead) {
  using V = Raw<std::int32_t, Isa::bytes>;
  const MoveTables local = tables;
  for_each_hop(local.outer, source, target, [&](const std::byte* outer_from, std::byte* outer_to) {
    for (std::int64_t index = 0; index < local.shuffle_count; ++index) {
      const Shuffle& pattern = local.shuffles[index];
      const V source_lanes = load_bytes<V>(pattern.source_lane);
      std::int64_t starts[Windows];
      decltype(Isa::selector(0)) fills[Windows];
#pragma GCC unroll 8
      for (int window = 0; window < Windows; ++window) {
        starts[window] = pattern.from[window];
        fills[window] = Isa::selector(pattern.fills[window]);
      }
      const auto gather = [&](const std::byte* from, std::byte* to) {
        V result = Isa::permute(load_bytes<V>(from + starts[0]), source_lanes);
#pragma GCC unroll 8
        for (int window = 1; window < Windows; ++window) {
          const V read = load_bytes<V>(from + starts[window]);
          result = Isa::permute_into(result, fills[window], read, source_lanes);
        }
        store_bytes(to, result);
      };
      for_each_inner_hop(local, lookahead, outer_from, outer_to + pattern.to, gather);
    }
  });
}

}  // namespace
}  // namespace einloom::detail
