#pragma once

#include "kernels/indexed/tile.hpp"
#include "kernels/vector.hpp"

namespace einloom::detail {
namespace {

/// The lines of a row that need not start at one.
[[gnu::always_inline]] inline void ask_ahead(const Rows& rows, std::int64_t entry, std::int64_t at,
                                             std::int64_t bytes) {
  if (!rows.are_far) return;
  const std::byte* const row = rows.base + rows.offsets[entry + entries_ahead] + at;
  for (std::int64_t line = 0; line < bytes; line += 64) __builtin_prefetch(row + line);
  if (bytes > 8) __builtin_prefetch(row + bytes - 1);
}

/// Spreads the lines for later calls over a tile's entries.
class Pacing {
 public:
  explicit Pacing(const IndexedTile& tile)
      : later_(tile.later), lines_(tile.later_lines), next_(lines_ > 0 ? 0 : INT64_MAX) {}

  void reach(std::int64_t entry) {
    for (; entry >= next_; next_ += entries_ahead) tick(*later_, lines_);
  }

 private:
  Lookahead* later_;
  int lines_;
  std::int64_t next_;
};

template <class Isa, class T, int Factors>
class IndexedProducts {
 public:
  [[gnu::flatten]] static void add_rows(const IndexedTile& given) {
    const IndexedTile tile = given;
    std::int64_t at = 0;
    const auto take = [&]<int Width>(Block<Width> /*width*/) {
      for (; tile.row_bytes - at >= Width * Isa::bytes; at += Width * Isa::bytes)
        add_runs(tile, Block<Width>{at});
    };
    take(Block<8>{});
    take(Block<4>{});
    take(Block<2>{});
    take(Block<1>{});
    // A masked store cannot hand its data to the next load, which often overlaps it.
    if (Isa::free_masks && tile.row_bytes - at > max_lone_lanes * size)
      return add_runs(tile, Tail{at, tile.row_bytes - at});
    for (; tile.row_bytes - at >= 16; at += 16) add_runs(tile, Narrow<Raw<T, 16>>{at});
    for (; at < tile.row_bytes; at += size) add_runs(tile, Narrow<T>{at});
  }

  [[gnu::flatten]] static void dots(const IndexedTile& given) {
    const IndexedTile tile = given;
    const auto* const weights = static_cast<const T*>(tile.weights);
    auto* const to = reinterpret_cast<T*>(tile.c.base);
    if (tile.row_bytes == size) {
      for (std::int64_t entry = 0; entry < tile.entries; ++entry)
        to[entry] = added(-T{}, weights[entry], tile, entry, Narrow<T>{0}, 0);
      return;
    }
    const std::int64_t asked = tile.row_bytes < max_asked_bytes ? tile.row_bytes : max_asked_bytes;
    Pacing pacing(tile);
    for (std::int64_t entry = 0; entry < tile.entries; ++entry) {
      pacing.reach(entry);
      for (int factor = 0; factor < Factors; ++factor)
        ask_ahead(tile.factors[factor], entry, 0, asked);
      to[entry] = weights[entry] * total<Isa::bytes>(dot(tile, entry));
    }
  }

 private:
  using Ops = Vectors<Isa, T>;
  using V = typename Ops::V;

  static constexpr std::int64_t size = sizeof(T);

  // By design.
  static constexpr std::int64_t max_lone_lanes = 4;
  static constexpr std::int64_t max_asked_bytes = 512;  // The CPU follows a longer row by itself.
  static constexpr std::int64_t block_bytes = 256 * Isa::bytes;  // Of a dot, summed by itself.

  // Parts of a row: whole vectors, a masked one, and a short one or a single element.

  template <int Width>
  struct Block {
    using Lanes = V;
    static constexpr int width = Width;
    static constexpr std::int64_t bytes = Width * Isa::bytes;
    std::int64_t at = 0;

    V load(const std::byte* row, int vector) const {
      return Ops::load(row + at + vector * Isa::bytes);
    }
    void store(std::byte* row, int vector, V value) const {
      Ops::store(row + at + vector * Isa::bytes, value);
    }
  };

  struct Tail {
    using Lanes = V;
    static constexpr int width = 1;
    std::int64_t at;
    std::int64_t bytes;

    V load(const std::byte* row, int /*vector*/) const { return Ops::load_first(row + at, bytes); }
    void store(std::byte* row, int /*vector*/, V value) const {
      Ops::store_first(row + at, value, bytes);
    }
  };

  template <class Short>
  struct Narrow {
    using Lanes = Short;
    static constexpr int width = 1;
    static constexpr std::int64_t bytes = sizeof(Short);
    std::int64_t at;

    Short load(const std::byte* row, int /*vector*/) const { return load_bytes<Short>(row + at); }
    void store(std::byte* row, int /*vector*/, Short value) const { store_bytes(row + at, value); }
  };

  template <class Lanes, class Weight, class Part>
  static Lanes added(Lanes sum, Weight weight, const IndexedTile& tile, std::int64_t entry,
                     const Part& part, int vector) {
    const auto of = [&](int factor) {
      return part.load(tile.factors[factor].base + tile.factors[factor].offsets[entry], vector);
    };
    Lanes product = weight * of(0);
    if constexpr (Factors > 1) product *= of(1);
    if constexpr (Factors > 2) product *= of(2);
    return sum + product;
  }

  template <class Part>
  static void add_runs(const IndexedTile& tile, const Part& part) {
    using Lanes = typename Part::Lanes;
    const auto* const weights = static_cast<const T*>(tile.weights);
    Pacing pacing(tile);
    for (std::int64_t entry = 0; entry < tile.entries;) {
      pacing.reach(entry);
      const std::int64_t place = tile.c.offsets[entry];
      ask_ahead(tile.c, entry, part.at, part.bytes);
      Lanes sums[Part::width];
#pragma GCC unroll 8
      for (Lanes& sum : sums) sum = -Lanes{};
      do {
        for (int factor = 0; factor < Factors; ++factor)
          ask_ahead(tile.factors[factor], entry, part.at, part.bytes);
#pragma GCC unroll 8
        for (int vector = 0; vector < Part::width; ++vector)
          sums[vector] = added(sums[vector], weights[entry], tile, entry, part, vector);
      } while (++entry < tile.entries && tile.c.offsets[entry] == place);
      std::byte* const row = tile.c.base + place;
#pragma GCC unroll 8
      for (int vector = 0; vector < Part::width; ++vector)
        part.store(row, vector, part.load(row, vector) + sums[vector]);
    }
  }

  static V dot(const IndexedTile& tile, std::int64_t entry) {
    V all{};
    std::int64_t at = 0;
    while (tile.row_bytes - at >= 2 * Isa::bytes) {
      const std::int64_t end =
          tile.row_bytes - at < block_bytes ? tile.row_bytes : at + block_bytes;
      V even{};
      V odd{};
      for (; end - at >= 2 * Isa::bytes; at += 2 * Isa::bytes) {
        even = added(even, T{1}, tile, entry, Block<2>{at}, 0);
        odd = added(odd, T{1}, tile, entry, Block<2>{at}, 1);
      }
      all += even + odd;
    }
    if (tile.row_bytes - at >= Isa::bytes) {
      all = added(all, T{1}, tile, entry, Block<1>{at}, 0);
      at += Isa::bytes;
    }
    return at == tile.row_bytes ? all
                                : added(all, T{1}, tile, entry, Tail{at, tile.row_bytes - at}, 0);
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
