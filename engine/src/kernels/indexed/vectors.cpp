// The kernels of gathers and scatters, for one instruction set. The compiler vectorises the loops
// over index arrays.

#include "kernels/indexed/products.hpp"
#include "kernels/isa/current.hpp"

namespace einloom::detail {
namespace {

template <bool IsKept, class Copy>
[[gnu::always_inline]] inline void for_each_row(const IndexedTile& tile, std::int64_t asked,
                                                const Copy& copy) {
  const Rows from = tile.factors[0];
  const Rows to = tile.c;
  const std::int64_t entries = tile.entries;
  if (!from.are_far) {
#pragma GCC unroll 2
    for (std::int64_t entry = 0; entry < entries; ++entry)
      copy(row_of<IsKept>(from, entry), to.base + to.offsets[entry]);
    return;
  }
  ask_for_first<IsKept>(from, asked);
  for (std::int64_t entry = 0; entry < entries; ++entry) {
    ask_for(row_of<IsKept>(from, entry + entries_ahead), asked, asked <= 8);
    copy(row_of<IsKept>(from, entry), to.base + to.offsets[entry]);
  }
}

template <class T, bool IsKept, int Lanes = max_lone_lanes>
void copy_strided_rows(const IndexedTile& given) {
  constexpr std::int64_t bytes = Lanes * sizeof(T);
  IndexedTile tile = given;
  const std::int64_t from_step = tile.factors[0].lane_bytes;
  const std::int64_t to_step = tile.c.lane_bytes;
  for (; tile.row_bytes >= bytes; tile.row_bytes -= bytes) {
    for_each_row<IsKept>(tile, sizeof(T), [&](const std::byte* from, std::byte* to) {
#pragma GCC unroll 4
      for (int lane = 0; lane < Lanes; ++lane)
        store_bytes(to + lane * to_step, load_bytes<T>(from + lane * from_step));
    });
    tile.factors[0].base += Lanes * from_step;
    tile.c.base += Lanes * to_step;
  }
  if constexpr (Lanes > 1) {
    if (tile.row_bytes > 0) copy_strided_rows<T, IsKept, Lanes - 1>(tile);
  }
}

/// For rows of at least `Piece` bytes. The last piece may overlap the one before it.
template <std::int64_t Piece, bool IsKept>
void copy_in_pieces(const IndexedTile& tile) {
  const std::int64_t bytes = tile.row_bytes;
  if constexpr (Piece > 1) {
    if (bytes < Piece) return copy_in_pieces<Piece / 2, IsKept>(tile);
  }
  const auto move = [](const std::byte* from, std::byte* to) {
    store_bytes(to, load_bytes<Raw<char, Piece>>(from));
  };
  if (bytes == Piece) return for_each_row<IsKept>(tile, Piece, move);
  for_each_row<IsKept>(tile, bytes < max_asked_bytes ? bytes : max_asked_bytes,
                       [&](const std::byte* from, std::byte* to) {
                         move(from, to);
                         for (std::int64_t at = Piece;
                              Piece == CurrentIsa::bytes && at + Piece < bytes; at += Piece) {
                           asm("");  // Keeps it from becoming a call of memcpy.
                           move(from + at, to + at);
                         }
                         move(from + bytes - Piece, to + bytes - Piece);
                       });
}

template <class Index>
void add_offsets(const void* indices, std::int64_t count, Clamp clamp, std::int64_t stride,
                 const std::int64_t* from, std::int64_t* to) {
  const auto* const all = static_cast<const Index*>(indices);
  // The next tile most often goes on from here, and the CPU loses the stream between tiles.
  for (std::int64_t entry = count; entry < 2 * count; entry += 64 / sizeof(Index))
    __builtin_prefetch(all + entry, 0, 2);
  const auto last = static_cast<std::uint64_t>(clamp.last);
  const auto fill = [&]<class Word>(Word shift, Word most, const auto& scaled) {
#if !defined(__clang__)
#pragma GCC ivdep
#endif
    for (std::int64_t entry = 0; entry < count; ++entry) {
      const Word place = static_cast<Word>(all[entry]) + shift;
      to[entry] = from[entry] + scaled(place < most ? place : most);
    }
  };
  // Every instruction set has a vector product of 32 bits, and few have one of 64.
  if (stride >= 0 && (last | static_cast<std::uint64_t>(stride)) >> 32 == 0 &&
      (last * static_cast<std::uint64_t>(stride)) >> 32 == 0) {
    return fill(static_cast<std::uint32_t>(clamp.shift), static_cast<std::uint32_t>(last),
                [step = static_cast<std::uint32_t>(stride)](std::uint32_t place) {
                  return static_cast<std::int64_t>(place * step);
                });
  }
  fill(static_cast<std::uint64_t>(clamp.shift), last,
       [stride](std::uint64_t place) { return static_cast<std::int64_t>(place) * stride; });
}

template <class Integer>
void widen(const void* integers, std::int64_t count, Interval& interval) {
  const auto* const all = static_cast<const Integer*>(integers);
  if (count == 0) return;
  Integer least = all[0];
  Integer most = least;
  for (std::int64_t place = 0; place < count; ++place) {
    least = all[place] < least ? all[place] : least;
    most = all[place] > most ? all[place] : most;
  }
  interval = {least < interval.least ? least : interval.least,
              most > interval.most ? most : interval.most};
}

void move_offsets(const std::int64_t* __restrict from, std::int64_t count, Interval moved,
                  std::int64_t away, std::int64_t* __restrict to) {
  for (std::int64_t entry = 0; entry < count; ++entry) {
    const std::int64_t offset = from[entry];
    to[entry] = ((offset >= moved.least) & (offset <= moved.most)) ? offset + away : offset;
  }
}

template <class T, bool IsKept>
constexpr ProductKernels products_for() {
  using One = IndexedProducts<CurrentIsa, T, 1, IsKept>;
  using Two = IndexedProducts<CurrentIsa, T, 2, IsKept>;
  using Three = IndexedProducts<CurrentIsa, T, 3, IsKept>;
  return {{One::add_rows, Two::add_rows, Three::add_rows},
          {One::add_strided_rows, Two::add_strided_rows, Three::add_strided_rows},
          copy_strided_rows<T, IsKept>,
          {One::dots, Two::dots, Three::dots}};
}

template <bool IsKept>
constexpr RowKernels row_kernels{copy_in_pieces<CurrentIsa::bytes, IsKept>,
                                 {products_for<float, IsKept>(), products_for<double, IsKept>()}};

constexpr IndexedKernels kernels{row_kernels<false>,
                                 row_kernels<true>,
                                 {add_offsets<std::int32_t>, add_offsets<std::int64_t>},
                                 {widen<std::int32_t>, widen<std::int64_t>},
                                 move_offsets};

}  // namespace

template <>
const IndexedKernels& indexed_kernels<CurrentIsa::id>() {
  return kernels;
}

}  // namespace einloom::detail
