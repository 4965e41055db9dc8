#include "run/semirings/log_tiles.hpp"

#include <bit>
#include <cstring>
#include <numeric>

#include "core/dtypes.hpp"
#include "core/invariant.hpp"
#include "run/semirings/small_matrices.hpp"

namespace einloom::detail {
namespace {

// Fitted on Zen 5: a GEMM of one chunk pays if it serves one in this many of a tile's elements,
// and its exponentials are used this often.
constexpr int gemm_share = 8;
constexpr int least_gemm_side = 8;

constexpr std::size_t least_run = 8;  // By design: a shorter one is not worth a call to copy it.
constexpr std::int64_t terms_between_polls = 1 << 23;  // By design: about a millisecond.

/// Flags are bytes, which vectors can write, and are read as the bits of words.
constexpr int flags_in_a_word = 64;

std::uint64_t bits_of(const std::uint8_t* flags) {
  static_assert(std::endian::native == std::endian::little);
  std::uint64_t bits = 0;
  for (int first = 0; first < flags_in_a_word; first += 8) {
    std::uint64_t eight;
    std::memcpy(&eight, flags + first, sizeof eight);
    bits |= eight * 0x0102040810204080U >> 56 << first;
  }
  return bits;
}

/// Flags after the last must be 0, to the end of their word.
int count_of(const std::uint8_t* flags, int count) {
  int total = 0;
  for (int first = 0; first < count; first += flags_in_a_word) {
    std::array<std::uint64_t, flags_in_a_word / 8> eights;
    std::memcpy(eights.data(), flags + first, sizeof eights);
    const std::uint64_t sums = std::accumulate(eights.begin(), eights.end(), std::uint64_t{0});
    total += static_cast<int>(sums * 0x0101010101010101U >> 56);
  }
  return total;
}

template <class T>
class TileSums {
 public:
  TileSums(const LogPass& pass, const LogOperands& operands, const KernelSet& kernels,
           std::byte* memory, Pace& pace)
      : pass_(pass),
        tiles_(pass.tiles),
        operands_(operands),
        kernels_(kernels),
        pace_(pace),
        exp_(kernels.exp[sizeof(T) / 8]),
        c_(operands.tensors[side_c], pass.descriptors[side_c].stored, kernels),
        matrices_(kernels),
        terms_(tiles_.groups[summand_group].elements),
        negligible_(std::log(std::numeric_limits<T>::epsilon() / static_cast<T>(terms_))),
        widest_gap_(-std::log(least_sound_sum<T>(terms_))) {
    std::byte* next = memory;
    const auto carve = [&]<class U>(U*& buffer, std::int64_t count) {
      buffer = reinterpret_cast<U*>(next);
      next += divide_up(count * std::int64_t{sizeof(U)}, line_bytes) * line_bytes;
    };
    const std::int64_t area = std::int64_t{tiles_.rows} * tiles_.columns;
    const std::int64_t of_a = std::int64_t{tiles_.rows} * tiles_.depth;
    const std::int64_t of_b = std::int64_t{tiles_.columns} * tiles_.depth;
    carve(a_, of_a * tiles_.chunks);
    for (T** buffer : {&b_, &b_by_column_}) carve(*buffer, of_b * tiles_.chunks);
    carve(exponentials_, of_a + 2 * of_b);
    carve(chunk_most_, area * tiles_.chunks);
    for (T** buffer : {&margins_, &most_, &floor_, &partial_, &gaps_, &products_})
      carve(*buffer, area);
    carve(sums_, area);
    carve(pending_, area + flags_in_a_word);
    carve(unconverted_, std::max(of_a, of_b));
    EINLOOM_INVARIANT(next <= memory + tiles_.bytes(sizeof(T)));
  }

  void run(TaskQueue::Range range) {
    const std::int64_t across = tiles_.column_tiles();
    const std::int64_t in_batch = tiles_.row_tiles() * across;
    for (std::int64_t tile = range.begin; tile < range.end; ++tile) {
      const std::int64_t place = tile % in_batch;
      tiles_.groups[batch_group].for_each_run(
          tile / in_batch, tile / in_batch + 1,
          [&](const Offsets& at, std::int64_t) { batch_ = at; });
      list(rows_, row_group, place / across * tiles_.rows, tiles_.rows);
      list(columns_, column_group, place % across * tiles_.columns, tiles_.columns);
      if (!keep_lost_lines()) continue;
      set_margins();
      if (!sum()) return;
      store();
    }
  }

 private:
  static constexpr T infinity = std::numeric_limits<T>::infinity();
  static constexpr T nan = std::numeric_limits<T>::quiet_NaN();

  /// Offsets of some rows, columns or summands into a, b, c and the product.
  template <int Most>
  struct Lines {
    std::array<std::array<std::int64_t, Most>, 4> offsets;
    int count;
  };
  using Span = std::span<const std::int64_t>;
  using Edge = Lines<LogTiles::max_side>;

  /// Its a is rows by summands, and its b is there in both orders.
  struct Chunk {
    T* a;
    T* b;
    T* b_by_column;
    T* most;
    int depth;
  };

  template <int Most>
  void list(Lines<Most>& lines, Group group, std::int64_t first, int most) const {
    const Walk& walk = tiles_.groups[group];
    int count = 0;
    walk.for_each_run(
        first, std::min(first + most, walk.elements), [&](const Offsets& at, std::int64_t run) {
          for (std::int64_t index = 0; index < run; ++index, ++count) {
            for (std::size_t tensor = 0; tensor < lines.offsets.size(); ++tensor)
              lines.offsets[tensor][count] = at[tensor] + index * walk.loops[0].stride[tensor];
          }
        });
    lines.count = count;
  }

  std::int64_t offset_of(int tensor, int row, int column) const {
    return batch_[tensor] + rows_.offsets[tensor][row] + columns_.offsets[tensor][column];
  }

  bool is_lost(int row, int column) const {
    return reinterpret_cast<const T*>(operands_.dense)[offset_of(LogTiles::product, row, column)] ==
           lost_mark;
  }

  /// Drops the rows and columns that lost nothing. False if those are all.
  bool keep_lost_lines() {
    const auto keep = [](Edge& lines, int across, const auto& is_lost_at) {
      int kept = 0;
      for (int line = 0; line < lines.count; ++line) {
        int other = 0;
        while (other < across && !is_lost_at(line, other)) ++other;
        if (other == across) continue;
        for (auto& offsets : lines.offsets) offsets[kept] = offsets[line];
        ++kept;
      }
      lines.count = kept;
    };
    keep(rows_, columns_.count, [&](int row, int column) { return is_lost(row, column); });
    keep(columns_, rows_.count, [&](int column, int row) { return is_lost(row, column); });
    area_ = rows_.count * columns_.count;
    return area_ > 0;
  }

  void set_margins() {
    const std::array margins{nan, negligible_};
    T* to = margins_;
    for (int row = 0; row < rows_.count; ++row) {
      for (int column = 0; column < columns_.count; ++column) *to++ = margins[is_lost(row, column)];
    }
  }

  Chunk chunk_at(std::int64_t first, std::int64_t index) const {
    const std::int64_t before = index * tiles_.depth;
    return {a_ + before * rows_.count, b_ + before * columns_.count,
            b_by_column_ + before * columns_.count, chunk_most_ + index * area_,
            static_cast<int>(std::min<std::int64_t>(tiles_.depth, terms_ - first - before))};
  }

  /// Leaves each element as `most_` + log(`sums_`). False if the run was stopped.
  bool sum() {
    const int area = area_;
    std::fill_n(pending_ + area, flags_in_a_word, 0);
    std::fill_n(most_, area, -infinity);
    std::fill_n(sums_, area, 0);
    const std::int64_t packed = std::int64_t{tiles_.chunks} * tiles_.depth;
    for (std::int64_t first = 0; first < terms_; first += packed) {
      const std::int64_t chunks = divide_up(std::min(packed, terms_ - first), tiles_.depth);
      std::copy_n(most_, area, gaps_);
      for (std::int64_t index = 0; index < chunks; ++index)
        find_maxima(chunk_at(first, index), first + index * tiles_.depth);
      if (first > 0) rescale_sums();
      // An element that is not finite needs no sum, and gets a NaN too.
      for (int at = 0; at < area; ++at) floor_[at] = most_[at] + most_[at] * 0 + margins_[at];
      std::fill_n(partial_, area, 0);
      for (std::int64_t index = 0; index < chunks; ++index) add(chunk_at(first, index));
      for (int at = 0; at < area; ++at) sums_[at] += partial_[at];

      // A thin tile costs as much as one that fills its vectors.
      unpolled_ += chunks * tiles_.depth * (rows_.count + 16) * (columns_.count + 16);
      if (unpolled_ < terms_between_polls) continue;
      unpolled_ = 0;
      if (!pace_.report()) return false;
    }
    return true;
  }

  /// Of a or b: the elements at each outer offset plus each inner one.
  template <class Word>
  void gather(Side side, Span outer, Span inner, std::byte* __restrict to) const {
    const auto bytes = static_cast<std::int64_t>(size_of(pass_.descriptors[side].stored));
    const std::byte* const from = operands_.tensors[side] + batch_[side] * bytes;
    const auto has_gap = [](std::int64_t x, std::int64_t next) { return next != x + 1; };
    const bool is_run = bytes == sizeof(Word) && inner.size() >= least_run &&
                        std::ranges::adjacent_find(inner, has_gap) == inner.end();
    for (const std::int64_t start : outer) {
      if (is_run) {
        std::memcpy(to, from + (start + inner[0]) * bytes, inner.size() * sizeof(Word));
        to += inner.size() * sizeof(Word);
        continue;
      }
      for (const std::int64_t step : inner) {
        std::memcpy(to, from + (start + step) * bytes, sizeof(Word));
        to += sizeof(Word);
      }
    }
  }

  /// The same as `T`s. A complex operand gives its real parts.
  void load(Side side, Span outer, Span inner, T* to) const {
    const DType stored = real_of(pass_.descriptors[side].stored);
    auto* const words = stored == dtype_of<T>() ? reinterpret_cast<std::byte*>(to)
                                                : reinterpret_cast<std::byte*>(unconverted_);
    if (size_of(stored) == 1) gather<std::uint8_t>(side, outer, inner, words);
    if (size_of(stored) == 2) gather<std::uint16_t>(side, outer, inner, words);
    if (size_of(stored) == 4) gather<std::uint32_t>(side, outer, inner, words);
    if (size_of(stored) == 8) gather<std::uint64_t>(side, outer, inner, words);
    if (stored != dtype_of<T>())
      convert_kernel(kernels_, stored, dtype_of<T>())(words, to,
                                                      std::ssize(outer) * std::ssize(inner));
  }

  /// Reads a chunk in the order of its memory. Of b it leaves both orders, and of a at least the
  /// first.
  void pack(Side side, const Edge& edge, T* by_line, T* by_summand) const {
    const Span lines(edge.offsets[side].data(), edge.count);
    const Span steps(summands_.offsets[side].data(), summands_.count);
    if (side == side_a && !pass_.has_a) {
      std::fill_n(by_line, edge.count * summands_.count, 0);
    } else if (lines.size() > 1 && steps.size() > 1 &&
               std::abs(lines[1] - lines[0]) < std::abs(steps[1] - steps[0])) {
      load(side, steps, lines, by_summand);
      matrices_.transpose(summands_.count, edge.count, by_summand, by_line);
    } else {
      load(side, lines, steps, by_line);
      if (side == side_b) matrices_.transpose(edge.count, summands_.count, by_line, by_summand);
    }
  }

  /// Packs a chunk, and raises `most_` to its largest terms.
  void find_maxima(const Chunk& chunk, std::int64_t first) {
    const int columns = columns_.count;
    list(summands_, summand_group, first, chunk.depth);
    pack(side_a, rows_, chunk.a, exponentials_);
    pack(side_b, columns_, chunk.b_by_column, chunk.b);
    matrices_.max_plus({rows_.count, columns, chunk.depth}, chunk.a, chunk.b, chunk.most,
                       operands_.lacks_nan);
    T* __restrict const most = most_;
    const int area = area_;
    for (int at = 0; at < area; ++at) most[at] = std::max(most[at], chunk.most[at]);
    if (operands_.lacks_nan) return;
    for (int at = 0; at < area; ++at) most[at] = std::isnan(chunk.most[at]) ? nan : most[at];
  }

  /// From the earlier maxima, in `gaps_`, to the present ones.
  void rescale_sums() {
    const int area = area_;
    for (int at = 0; at < area; ++at) {
      const T gap = gaps_[at] - most_[at];
      gaps_[at] = gap < 0 ? gap : 0;
    }
    exp_(gaps_, gaps_, area);
    for (int at = 0; at < area; ++at) sums_[at] *= gaps_[at];
  }

  /// Adds exp(term - `most_`) to `partial_`, for the terms of a chunk.
  void add(const Chunk& chunk) {
    const int area = area_;
    const T* __restrict const most = chunk.most;
    const T* __restrict const floor = floor_;
    std::uint8_t* __restrict const pending = pending_;
    for (int at = 0; at < area; ++at) pending[at] = most[at] >= floor[at];
    int left = count_of(pending, area);
    const auto is_worth_a_gemm = [&] {
      return left * gemm_share >= area && std::min(rows_.count, columns_.count) >= least_gemm_side;
    };
    std::array<T, LogTiles::max_depth> tilt{};
    if (is_worth_a_gemm()) left -= add_by_gemm(chunk, tilt.data());
    while (is_worth_a_gemm()) {
      // A column's own values level all the columns that rise and fall with it.
      const std::uint8_t* const first = std::find(pending_, pending_ + area, 1);
      const T* const column = chunk.b_by_column + (first - pending_) % columns_.count * chunk.depth;
      std::transform(column, column + chunk.depth, tilt.begin(),
                     [](T x) { return std::isfinite(x) ? x : 0; });
      const int added = add_by_gemm(chunk, tilt.data());
      if (added == 0) break;
      left -= added;
    }
    if (left == 0) return;
    // The usual depths get loops without tails.
    if (chunk.depth == 8) return add_by_terms(chunk, std::integral_constant<int, 8>());
    if (chunk.depth == 16) return add_by_terms(chunk, std::integral_constant<int, 16>());
    if (chunk.depth == 32) return add_by_terms(chunk, std::integral_constant<int, 32>());
    add_by_terms(chunk, chunk.depth);
  }

  /// Serves the pending elements whose terms are near enough to the chunk's own shifts, unless
  /// they are too few, and returns their number. `tilt` moves a number for each summand from b to
  /// a, which changes no term.
  int add_by_gemm(const Chunk& chunk, const T* tilt) {
    const int rows = rows_.count;
    const int columns = columns_.count;
    const int depth = chunk.depth;
    std::array<T, LogTiles::max_depth> against;
    std::array<T, LogTiles::max_side> of_rows;
    std::array<T, LogTiles::max_side> of_columns;
    T steepest = 0;
    for (int step = 0; step < depth; ++step) {
      against[step] = -tilt[step];
      steepest = std::max(steepest, std::abs(tilt[step]));
    }
    matrices_.max_plus({rows, 1, depth}, chunk.a, tilt, of_rows.data());
    matrices_.max_plus({1, columns, depth}, against.data(), chunk.b, of_columns.data());

    // A tilt rounds the terms, so it must not dwarf the element.
    const T least_size = steepest / 2;
    const T widest_gap = widest_gap_;
    for (int row = 0; row < rows; ++row) {
      const T* __restrict const most = most_ + row * columns;
      const std::uint8_t* __restrict const pending = pending_ + row * columns;
      T* __restrict const gaps = gaps_ + row * columns;
      std::array<T, LogTiles::max_side> wanted;
      for (int column = 0; column < columns; ++column) wanted[column] = pending[column];
      for (int column = 0; column < columns; ++column) {
        const T gap = of_rows[row] + of_columns[column] - most[column];
        const bool is_near = std::abs(gap) <= widest_gap;
        const bool is_large = std::abs(most[column]) >= least_size;
        const bool serves = (wanted[column] != 0) & is_near & is_large;
        gaps[column] = serves ? gap : -infinity;
      }
    }
    const int area = area_;
    auto* __restrict const serves = reinterpret_cast<std::uint8_t*>(products_);
    {
      const T* __restrict const gaps = gaps_;
      for (int at = 0; at < area; ++at) serves[at] = gaps[at] > -infinity;
    }
    std::fill_n(serves + area, flags_in_a_word, 0);
    const int served = count_of(serves, area);
    if (served * gemm_share < area) return 0;
    std::transform(pending_, pending_ + area, serves, pending_, std::bit_xor());

    T* __restrict const a = exponentials_;
    T* __restrict const b = a + rows * depth;
    for (int row = 0; row < rows; ++row) {
      for (int step = 0; step < depth; ++step)
        a[row * depth + step] = chunk.a[row * depth + step] + tilt[step] - of_rows[row];
    }
    for (int step = 0; step < depth; ++step) {
      for (int at = 0; at < columns; ++at)
        b[step * columns + at] = chunk.b[step * columns + at] + against[step] - of_columns[at];
    }
    exp_(a, a, std::int64_t{rows + columns} * depth);
    matrices_.multiply({rows, columns, depth}, a, b, products_);
    exp_(gaps_, gaps_, area);
    // A shift that is not finite makes NaN, in elements that are not served.
    T* __restrict const partial = partial_;
    for (int at = 0; at < area; ++at) {
      const T sum = gaps_[at] * products_[at];
      partial[at] += sum > 0 ? sum : 0;
    }
    return served;
  }

  /// For the pending elements, as many at a time as fit where the exponentials go.
  template <class Depth>
  void add_by_terms(const Chunk& chunk, Depth depth) {
    const int columns = columns_.count;
    std::array<int, LogTiles::max_side / 2> places;
    const int room = std::min<int>(places.size(), tiles_.rows + 2 * tiles_.columns);
    int count = 0;
    const auto flush = [&] {
      exp_(exponentials_, exponentials_, std::int64_t{count} * depth);
      for (int index = 0; index < count; ++index)
        partial_[places[index]] += total_of(exponentials_ + index * depth, depth);
      count = 0;
    };
    // Exact for any place in a tile, and quicker than a division.
    constexpr int shift = 19;
    const auto reciprocal = static_cast<std::uint32_t>(divide_up(1 << shift, columns));
    for (int first = 0; first < area_; first += flags_in_a_word) {
      for (std::uint64_t bits = bits_of(pending_ + first); bits != 0; bits &= bits - 1) {
        const int at = first + std::countr_zero(bits);
        const auto row = static_cast<int>(at * reciprocal >> shift);
        const T* __restrict const a = chunk.a + row * depth;
        const T* __restrict const b = chunk.b_by_column + (at - row * columns) * depth;
        T* __restrict const terms = exponentials_ + count * depth;
        const T most = most_[at];
        for (int step = 0; step < depth; ++step) terms[step] = a[step] + b[step] - most;
        places[count++] = at;
        if (count == room) flush();
      }
    }
    flush();
  }

  template <class Depth>
  static T total_of(const T* terms, Depth count) {
    using Chains [[gnu::vector_size(4 * sizeof(T))]] = T;
    Chains chains{};
    int at = 0;
    for (Chains four; at + 4 <= count; at += 4) {
      std::memcpy(&four, terms + at, sizeof four);
      chains += four;
    }
    T total = (chains[0] + chains[2]) + (chains[1] + chains[3]);
    for (; at < count; ++at) total += terms[at];
    return total;
  }

  void store() {
    // The largest term gives 1, though a GEMM may miss it where terms round by hundreds.
    for (int at = 0; at < area_; ++at) partial_[at] = static_cast<T>(sums_[at] > 1 ? sums_[at] : 1);
    kernels_.log[sizeof(T) / 8](partial_, partial_, area_);
    const auto repeats = static_cast<T>(operands_.log_repeats);
    const Access<T> c = c_;
    const bool adds = operands_.adds;
    for (int row = 0, at = 0; row < rows_.count; ++row) {
      for (int column = 0; column < columns_.count; ++column, ++at) {
        if (!std::isnan(margins_[at]))
          c.update(offset_of(side_c, row, column), most_[at] + partial_[at] + repeats, adds);
      }
    }
  }

  const LogPass& pass_;
  const LogTiles& tiles_;
  const LogOperands& operands_;
  const KernelSet& kernels_;
  Pace& pace_;
  ConvertKernel exp_;
  Access<T> c_;
  SmallMatrices<T> matrices_;
  std::int64_t terms_;
  T negligible_;  ///< A term this far from the largest adds nothing.
  T widest_gap_;  ///< From the largest term up to the shifts of a sound product.
  std::int64_t unpolled_ = 0;

  // The tile.
  Offsets batch_{};
  Edge rows_;
  Edge columns_;
  Lines<LogTiles::max_depth> summands_;
  int area_ = 0;

  // For each packed chunk.
  T* a_;
  T* b_;
  T* b_by_column_;
  T* chunk_most_;

  // For each element.
  T* margins_;  ///< `negligible_`, or NaN for an element that was not lost.
  T* most_;
  T* floor_;  ///< Below which a term adds nothing. NaN if none is needed.
  T* partial_;
  T* gaps_;
  T* products_;
  double* sums_;
  std::uint8_t* pending_;  ///< Whether the chunk has yet to be added.

  T* exponentials_;
  double* unconverted_;
};

}  // namespace

void run_log_tiles(const LogPass& pass, const LogOperands& operands, const KernelSet& kernels,
                   TaskQueue::Range tiles, std::byte* scratch, Pace& pace) {
  alignas(cache_line_bytes) std::array<std::byte, LogTiles::stack_bytes> stack;
  if (pass.tiles.bytes(size_of(pass.arithmetic)) <= stack.size()) scratch = stack.data();
  if (pass.arithmetic == DType::float32)
    return TileSums<float>(pass, operands, kernels, scratch, pace).run(tiles);
  TileSums<double>(pass, operands, kernels, scratch, pace).run(tiles);
}

}  // namespace einloom::detail
