#pragma once

#include "kernels/indexed/tile.hpp"
#include "kernels/vector.hpp"

namespace einloom::detail {
namespace {

inline constexpr std::int64_t max_asked_bytes = 512;  // The CPU follows a longer row by itself.

/// For the lines of a row. Unless it `is_aligned`, it may reach into one more.
[[gnu::always_inline]] inline void ask_for(const std::byte* row, std::int64_t bytes,
                                           bool is_aligned) {
#pragma GCC unroll 8
  for (std::int64_t line = 0; line < bytes; line += 64) __builtin_prefetch(row + line);
  if (!is_aligned) __builtin_prefetch(row + bytes - 1);
}

template <bool IsKept>
[[gnu::always_inline]] inline const std::byte* row_of(const Rows& factor, std::int64_t entry) {
  return factor.base + (IsKept ? factor.kept_offsets[entry] : factor.offsets[entry]);
}

/// Nothing has asked for the first rows of a tile, unless its table goes on from the last one's.
template <bool IsKept>
[[gnu::always_inline]] inline void ask_for_first(const Rows& rows, std::int64_t bytes) {
  for (int entry = 0; !IsKept && rows.are_far && entry < entries_ahead; ++entry) {
    if (entry == 0 || rows.offsets[entry] != rows.offsets[entry - 1])
      ask_for(rows.base + rows.offsets[entry], bytes, false);
  }
}

template <class Isa, class T, int Factors, bool IsKept>
class IndexedProducts {
 public:
  static void add_rows(const IndexedTile& tile) {
    std::int64_t at = 0;
    const auto take = [&]<int Width>(Block<Width> /*width*/) {
      for (; tile.row_bytes - at >= Width * Isa::bytes; at += Width * Isa::bytes)
        add_runs(tile, Block<Width>{}, at);
    };
    take(Block<8>{});
    take(Block<4>{});
    take(Block<2>{});
    take(Block<1>{});
    // A masked store cannot hand its data to the next load, which often overlaps it.
    if (Isa::free_masks && tile.row_bytes - at > max_lone_lanes * size)
      return add_runs(tile, Tail{tile.row_bytes - at}, at);
    for (; at < tile.row_bytes; at += max_lone_lanes * size) add_lone_lanes<false>(tile, at);
  }

  static void add_strided_rows(const IndexedTile& tile) {
    for (std::int64_t at = 0; at < tile.row_bytes; at += max_lone_lanes * size)
      add_lone_lanes<true>(tile, at);
  }

  [[gnu::flatten]] static void dots(const IndexedTile& tile) {
    const auto* const weights = static_cast<const T*>(tile.weights);
    auto* const to = reinterpret_cast<T*>(tile.c.base);
    const std::int64_t entries = tile.entries;
    const std::int64_t bytes = tile.row_bytes;
    const Sources from(tile, 0, false);
    if (bytes == size) {
#pragma GCC unroll 4
      for (std::int64_t entry = 0; entry < entries; ++entry)
        to[entry] = from.product(weights[entry], entry, Lone<1, false>{}, 0);
      return;
    }
    const std::int64_t asked = bytes < max_asked_bytes ? bytes : max_asked_bytes;
    for (const Rows& rows : from.rows) ask_for_first<IsKept>(rows, asked);
    for (std::int64_t entry = 0; entry < entries; entry += dots_at_once) {
      if (tile.later_lines > 0) tick(*tile.later, dots_at_once * tile.later_lines);
      from.ask_for_dots(entry + entries_ahead - dots_at_once, asked);
      const std::int64_t count = entries - entry < dots_at_once ? entries - entry : dots_at_once;
      V sums[dots_at_once];
      some_dots(from, bytes, entry, count, sums);
#pragma GCC unroll 4
      for (int own = 0; own < dots_at_once; ++own) {
        if (own < count) to[entry + own] = weights[entry + own] * total<Isa::bytes>(sums[own]);
      }
    }
  }

 private:
  using Ops = Vectors<Isa, T>;
  using V = typename Ops::V;

  static constexpr std::int64_t size = sizeof(T);
  static constexpr int runs_ahead = IsKept ? entries_ahead / 2 : entries_ahead;
  static constexpr std::int64_t block_bytes = 128 * Isa::bytes;  // Of a dot, summed by itself.
  static constexpr int dots_at_once = Factors < 3 ? 4 : 3;       // Each row takes a register.

  // Parts of a row: whole vectors, a masked one, and a few single elements.

  template <int Width>
  struct Block {
    using Lanes = V;
    static constexpr int width = Width;
    static constexpr bool is_strided = false;
    static constexpr std::int64_t bytes = Width * Isa::bytes;

    V load(const std::byte* row, int vector, std::int64_t /*lane_bytes*/) const {
      return Ops::load(row + vector * Isa::bytes);
    }
    void store(std::byte* row, int vector, std::int64_t /*lane_bytes*/, V value) const {
      Ops::store(row + vector * Isa::bytes, value);
    }
  };

  struct Tail {
    using Lanes = V;
    static constexpr int width = 1;
    static constexpr bool is_strided = false;
    std::int64_t bytes;

    V load(const std::byte* row, int /*vector*/, std::int64_t /*lane_bytes*/) const {
      return Ops::load_first(row, bytes);
    }
    void store(std::byte* row, int /*vector*/, std::int64_t /*lane_bytes*/, V value) const {
      Ops::store_first(row, value, bytes);
    }
  };

  template <int Width, bool IsStrided>
  struct Lone {
    using Lanes = T;
    static constexpr int width = Width;
    static constexpr bool is_strided = IsStrided;
    static constexpr std::int64_t bytes = size;

    T load(const std::byte* row, int lane, std::int64_t lane_bytes) const {
      return load_bytes<T>(row + lane * (IsStrided ? lane_bytes : size));
    }
    void store(std::byte* row, int lane, std::int64_t lane_bytes, T value) const {
      store_bytes(row + lane * (IsStrided ? lane_bytes : size), value);
    }
  };

  /// From `at`, which is in bytes as if the row were adjacent.
  static Rows advanced(Rows rows, std::int64_t at, bool is_strided) {
    rows.base += is_strided ? at / size * rows.lane_bytes : at;
    return rows;
  }

  /// A copy that no store can reach, so it stays in registers.
  struct Sources {
    Rows rows[Factors];

    Sources(const IndexedTile& tile, std::int64_t at, bool is_strided) {
      for (int factor = 0; factor < Factors; ++factor)
        rows[factor] = advanced(tile.factors[factor], at, is_strided);
    }

    void ask_ahead(std::int64_t entry, std::int64_t bytes, bool is_aligned) const {
#pragma GCC unroll 3
      for (const Rows& own : rows) {
        if (own.are_far) ask_for(row_of<IsKept>(own, entry + entries_ahead), bytes, is_aligned);
      }
    }

    void ask_for_dots(std::int64_t entry, std::int64_t bytes) const {
#pragma GCC unroll 3
      for (const Rows& own : rows) {
        if (!own.are_far) continue;
        const auto ask = [&](std::int64_t at) {
#pragma GCC unroll 4
          for (int next = 0; next < dots_at_once; ++next)
            __builtin_prefetch(row_of<IsKept>(own, entry + next) + at);
        };
        for (std::int64_t line = 0; line < bytes; line += 64) ask(line);
        ask(bytes - 1);
      }
    }

    template <class Weight, class Part>
    typename Part::Lanes product(Weight weight, std::int64_t entry, const Part& part,
                                 int vector) const {
      const auto of = [&](const Rows& own) {
        return part.load(row_of<IsKept>(own, entry), vector, own.lane_bytes);
      };
      typename Part::Lanes all = weight * of(rows[0]);
      if constexpr (Factors > 1) all *= of(rows[1]);
      if constexpr (Factors > 2) all *= of(rows[2]);
      return all;
    }
  };

  template <bool IsStrided>
  static void add_lone_lanes(const IndexedTile& tile, std::int64_t at) {
    const std::int64_t left = (tile.row_bytes - at) / size;
    if (left == 1) return add_runs(tile, Lone<1, IsStrided>{}, at);
    if (left == 2) return add_runs(tile, Lone<2, IsStrided>{}, at);
    if (left == 3) return add_runs(tile, Lone<3, IsStrided>{}, at);
    add_runs(tile, Lone<max_lone_lanes, IsStrided>{}, at);
  }

  /// These loops are bound by their instructions, so one that asks for nothing has its own code.
  template <class Part>
  static void add_runs(const IndexedTile& tile, const Part& part, std::int64_t at) {
    bool asks = tile.c.are_far;
    for (int factor = 0; factor < Factors; ++factor) asks = asks || tile.factors[factor].are_far;
    asks ? add_runs<true>(tile, part, at) : add_runs<false>(tile, part, at);
  }

  template <bool Asks, class Part>
  [[gnu::flatten, gnu::noinline]] static void add_runs(const IndexedTile& tile, const Part part,
                                                       std::int64_t at) {
    using Lanes = typename Part::Lanes;
    constexpr bool is_vector = sizeof(Lanes) > size;
    const auto* const weights = static_cast<const T*>(tile.weights);
    const std::int64_t entries = tile.entries;
    const Rows c = advanced(tile.c, at, Part::is_strided);
    const Sources from(tile, at, Part::is_strided);
    for (const Rows& rows : from.rows) {
      if (Asks) ask_for_first<IsKept>(rows, part.bytes);
    }
    const std::int32_t* const run_ends = tile.run_ends;
    for (std::int64_t entry = 0, run = 0; entry < entries; run = IsKept ? run + 1 : entry) {
      if (!IsKept && is_vector && tile.later_lines > 0) tick(*tile.later, tile.later_lines);
      const std::int64_t place = c.offsets[run];
      const std::int64_t end = IsKept ? run_ends[run] : entries;
      if (Asks && c.are_far) ask_for(c.base + c.offsets[run + runs_ahead], part.bytes, !is_vector);
      Lanes sums[Part::width];
#pragma GCC unroll 8
      for (Lanes& sum : sums) sum = -Lanes{};
      do {
        if (Asks) from.ask_ahead(entry, part.bytes, !is_vector);
#pragma GCC unroll 8
        for (int vector = 0; vector < Part::width; ++vector)
          sums[vector] += from.product(weights[entry], entry, part, vector);
        ++entry;
      } while (entry < end && (IsKept || c.offsets[entry] == place));
      std::byte* const row = c.base + place;
#pragma GCC unroll 8
      for (int vector = 0; vector < Part::width; ++vector)
        part.store(row, vector, c.lane_bytes, part.load(row, vector, c.lane_bytes) + sums[vector]);
    }
  }

  /// Several dots share the loops over a row. Past `count` they repeat the last.
  static void some_dots(const Sources& from, std::int64_t bytes, std::int64_t entry,
                        std::int64_t count, V (&sums)[dots_at_once]) {
    const std::byte* rows[dots_at_once][Factors];
#pragma GCC unroll 4
    for (int own = 0; own < dots_at_once; ++own) {
      sums[own] = V{};
#pragma GCC unroll 3
      for (int factor = 0; factor < Factors; ++factor) {
        rows[own][factor] =
            row_of<IsKept>(from.rows[factor], entry + (own < count ? own : count - 1));
      }
    }
    const auto add = [&](const auto& part, std::int64_t at, V(&to)[dots_at_once]) {
#pragma GCC unroll 4
      for (int own = 0; own < dots_at_once; ++own) {
        V product = part.load(rows[own][0] + at, 0, 0);
        if constexpr (Factors > 1) product *= part.load(rows[own][1] + at, 0, 0);
        if constexpr (Factors > 2) product *= part.load(rows[own][2] + at, 0, 0);
        to[own] += product;
      }
    };
    const std::int64_t whole = bytes / Isa::bytes * Isa::bytes;
    for (std::int64_t at = 0; at < whole;) {
      const std::int64_t end = whole - at < block_bytes ? whole : at + block_bytes;
      V block[dots_at_once] = {};
      for (; at < end; at += Isa::bytes) add(Block<1>{}, at, block);
#pragma GCC unroll 4
      for (int own = 0; own < dots_at_once; ++own) sums[own] += block[own];
    }
    if (whole < bytes) add(Tail{bytes - whole}, whole, sums);
  }

  template <int Bytes>
  static T total(Raw<T, Bytes> lanes) {
    if constexpr (Bytes == 2 * size) {
      return lanes[0] + lanes[1];
    } else {
      return [&]<int... Lane>(std::integer_sequence<int, Lane...> /*half*/) {
        return total<Bytes / 2>(__builtin_shufflevector(lanes, lanes, Lane...) +
                                __builtin_shufflevector(lanes, lanes, (Lane + sizeof...(Lane))...));
      }(std::make_integer_sequence<int, Bytes / size / 2>{});
    }
  }
};

}  // namespace
}  // namespace einloom::detail
