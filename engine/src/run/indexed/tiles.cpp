#include "run/indexed/tiles.hpp"

#include <cstring>

#include "platform/float_flags.hpp"
#include "run/indexed/tables.hpp"

namespace einloom::detail {
namespace {

using Kind = IndexedScheme::Kind;

constexpr int outer_entries_ahead = 2;  // Fitted on Zen 5.

/// Whether rows seem to come in their order and to repeat, so that the CPU fetches them by itself.
template <class Offset>
bool are_orderly(const Offset* offsets, std::int64_t entries, std::int64_t row_bytes) {
  const std::array samples{offsets[0], offsets[entries / 3], offsets[2 * entries / 3],
                           offsets[entries - 1]};
  return std::ranges::is_sorted(samples) &&
         std::int64_t{samples[3]} - samples[0] <= entries * std::max(row_bytes, line_bytes) / 2;
}

class EntryWalk {
 public:
  EntryWalk(const PlacedIndexed& placed, const PerAxis<std::int64_t>& piece,
            std::span<std::byte* const> tensors, const Redirection& redirection, bool adds,
            const Worker& worker)
      : step_(placed.step),
        kept_(placed.kept ? &*placed.kept : nullptr),
        first_kept_(placed.kept ? placed.kept->first_tile_of(piece) : 0),
        row_kernel_(placed.kept ? step_.kept_row_kernel : step_.row_kernel),
        products_(placed.kept ? step_.kept_products : step_.products),
        tensors_(tensors),
        redirection_(redirection),
        worker_(worker),
        adds_(adds),
        result_(step_.result()),
        inner_(step_, step_.inner, tensors, worker.scratch),
        outer_(step_, step_.outer, tensors, worker.scratch) {
    tile_.later = &later_;
  }

  void run() {
    const double cycles = step_.cycles / static_cast<double>(step_.inner.tiles * step_.outer.tiles);
    if (!adds_ && !step_.assigns_dots) clear();
    for (std::int64_t tile = 0; tile < step_.inner.tiles; ++tile) {
      kept_ != nullptr ? take_kept_tile(tile) : fill_tile(tile);
      for (std::int64_t outer = 0; outer < step_.outer.tiles; ++outer) {
        if (tile == 0 || step_.outer.tiles > 1) outer_.fill(outer);
        for (entry_ = 0; entry_ < outer_.entries(); ++entry_) {
          if (!spans_.empty()) list_next_entry();
          work();
        }
        if (!worker_.pace.advance(cycles)) return;
      }
    }
  }

 private:
  void clear() const {
    if (!step_.clearing) return;
    const Walk& walk = *step_.clearing;
    const std::int64_t stride = walk.loops[0].stride[0];
    walk.for_each_run(0, walk.elements, [&](const Offsets& at, std::int64_t count) {
      const std::int64_t run = stride == step_.element_bytes ? count : 1;
      for (std::int64_t done = 0; done < count; done += run)
        std::memset(tensors_[result_] + at[0] + done * stride, 0, run * step_.element_bytes);
    });
  }

  void list(const std::byte* start, std::int64_t bytes) {
    auto* const first = reinterpret_cast<std::uintptr_t*>(worker_.scratch + step_.line_list);
    std::uintptr_t* const next = first + listed_;
    const std::uintptr_t line = reinterpret_cast<std::uintptr_t>(start) / line_bytes * line_bytes;
    const std::int64_t count = std::min(bytes / line_bytes + 1, max_streamed_lines - listed_);
    for (std::int64_t place = 0; place < count; ++place) next[place] = line + place * line_bytes;
    listed_ += count;
    later_ = {first, first + listed_, step_.streams_into_l1};
  }

  void measure_streams() {
    if (step_.streams.empty()) return;
    const std::int64_t* const places = inner_.offsets(result_);
    runs_ = 1;
    for (std::int64_t entry = 1; entry < inner_.entries(); ++entry)
      runs_ += places[entry] != places[entry - 1] || step_.kind == Kind::dots ? 1 : 0;
    spans_.truncate(0);
    for (const auto [tensor, row_bytes] : step_.streams) {
      const auto [least, most] = inner_.interval(tensor);
      spans_.push_back({inner_.start(tensor) + least, inner_.start(tensor) + most + row_bytes});
    }
  }

  void list_next_entry() {
    listed_ = 0;
    later_ = {};
    for (int index = 0; index < spans_.size(); ++index) {
      const int tensor = step_.streams[index].tensor;
      const auto [least, most] = spans_[index];
      const std::int64_t* const offset = outer_.offsets(tensor) + entry_ + outer_entries_ahead;
      if (offset[0] != offset[-1] && most - least <= max_outer_stream_bytes)
        list(offset_by(tensors_[tensor], outer_.start(tensor) + offset[0] + least), most - least);
    }
  }

  /// The kernel that takes longest asks for some of the listed lines at each run of entries.
  void call_row_kernel(IndexedTile& tile) {
    if (listed_ > 0) tile.later_lines = static_cast<int>(divide_up(listed_, runs_));
    row_kernel_(tile);
  }

  void fill_tile(std::int64_t tile) {
    inner_.fill(tile);
    is_grouped_ = inner_.group();
    measure_streams();
    if (redirection_.copy != nullptr) written_ = inner_.interval(result_);
  }

  void take_kept_tile(std::int64_t tile) {
    inner_.seek(tile);
    kept_tile_ = &kept_->tiles[first_kept_ + tile];
    first_offsets_ = &kept_->first_offsets[(first_kept_ + tile) * kept_->offsets.size()];
    is_grouped_ = kept_tile_->is_grouped;
    written_ = kept_tile_->written;
  }

  std::byte* base_of(int tensor) const {
    return tensors_[tensor] + inner_.start(tensor) + outer_.start(tensor) +
           outer_.offsets(tensor)[entry_];
  }

  void set_factor(Rows& rows, int factor) const {
    rows = step_.rows[factor];
    rows.base = base_of(factor);
    rows.offsets = inner_.offsets(factor);
    if (kept_ != nullptr) rows.kept_offsets = &kept_->offsets[factor][first_offsets_[factor]];
    if (!rows.are_far) return;
    const std::int64_t bytes = rows.lane_bytes * step_.lanes;
    rows.are_far = kept_ != nullptr ? !are_orderly(rows.kept_offsets, inner_.entries(), bytes)
                                    : !are_orderly(rows.offsets, inner_.entries(), bytes);
  }

  Rows rows_of(int factor) const {
    Rows rows;
    set_factor(rows, factor);
    return rows;
  }

  /// The result's rows, of which some may go to the copy.
  void set_written(Rows& own) const {
    own = step_.rows[result_];
    own.base = base_of(result_);
    own.offsets =
        kept_ != nullptr ? &kept_->places[kept_tile_->first_place] : inner_.offsets(result_);
    if (redirection_.copy == nullptr) return;
    const std::int64_t first = redirection_.begin - own.base - step_.row_reach.least;
    const std::int64_t last = redirection_.end - own.base - step_.row_reach.most - 1;
    const std::int64_t away = redirection_.copy - redirection_.begin;
    if (written_.most < first || written_.least > last) return;
    if (written_.least >= first && written_.most <= last) {
      own.base = offset_by(own.base, away);
      return;
    }
    auto* const table = reinterpret_cast<std::int64_t*>(worker_.scratch + step_.redirected);
    const std::int64_t count = kept_ != nullptr ? kept_tile_->runs : inner_.entries();
    step_.kernels->move_offsets(own.offsets, count + entries_ahead, {first, last}, away, table);
    own.offsets = table;
  }

  /// For a kernel's call on the row factors, or on others.
  IndexedTile& tile_of(std::span<const int> factors, std::int64_t row_bytes, const void* weights) {
    tile_.entries = inner_.entries();
    tile_.row_bytes = row_bytes;
    tile_.weights = weights;
    tile_.later_lines = 0;
    if (kept_ != nullptr) tile_.run_ends = &kept_->run_ends[kept_tile_->first_run_end];
    for (std::size_t place = 0; place < factors.size(); ++place)
      set_factor(tile_.factors[place], factors[place]);
    return tile_;
  }

  /// The product of the coefficient and the scalar factors.
  const void* weights() {
    std::span<const int> scalars = step_.scalar_factors;
    const void* product = step_.coefficients;
    if (step_.leads_with_weights && !is_grouped_) {
      product = base_of(scalars[0]);
      scalars = scalars.subspan(1);
    }
    std::byte* const buffer = worker_.scratch + step_.weights;
    while (!scalars.empty()) {
      const std::span some = scalars.first(std::min<std::size_t>(scalars.size(), max_row_factors));
      tile_of(some, step_.element_bytes, product).c.base = buffer;
      products_->dots[some.size() - 1](tile_);
      product = buffer;
      scalars = scalars.subspan(some.size());
    }
    return product;
  }

  void work() {
    if (step_.products == nullptr) return move();
    const std::span<const int> factors = step_.row_factors;
    if (step_.kind == Kind::gemm) return multiply_groups();
    tile_of(factors, step_.lanes * step_.element_bytes, weights());
    if (step_.kind == Kind::rows) {
      set_written(tile_.c);
      return call_row_kernel(tile_);
    }
    const bool assigns = step_.assigns_dots && !adds_;
    std::byte* const sums = assigns ? base_of(result_) : worker_.scratch + step_.weights;
    tile_.c.base = sums;
    call_row_kernel(tile_);
    if (assigns) return;
    set_written(tile_of({}, step_.row_bytes, step_.ones).c);
    tile_.factors[0] = {sums, step_.adjacent};
    if (kept_ != nullptr) tile_.factors[0].kept_offsets = kept_->adjacent.data();
    products_->add_rows[0](tile_);
  }

  /// With one factor, which may have to be converted.
  void move() {
    set_written(tile_of(std::array{0}, step_.row_bytes, step_.ones).c);
    if (!step_.packing) return row_kernel_(tile_);
    const std::int64_t entries = inner_.entries();
    Rows from = tile_.factors[0];
    Rows to = tile_.c;
    for (std::int64_t done = 0; done < step_.lanes; done += step_.packed_lanes) {
      // A short last part leaves in the buffer what the one before it put there.
      const std::int64_t lanes = std::min(step_.packed_lanes, step_.lanes - done);
      if (lanes < step_.packed_lanes)
        std::memset(worker_.scratch + step_.buffers[0], 0,
                    entries * step_.packed_lanes * step_.source_bytes);
      std::byte* const packed =
          pack_rows(step_, *step_.packing, from, entries, lanes * step_.source_bytes,
                    entries * step_.packed_lanes, worker_.scratch);
      row_kernel_({entries,
                   lanes * step_.element_bytes,
                   to,
                   {{packed, step_.packing->converted}},
                   step_.ones});
      from.base += lanes * step_.source_bytes;
      to.base += lanes * step_.element_bytes;
    }
  }

  /// Each group is cut into equal parts that the largest GEMM can take.
  void multiply_groups() {
    const Rows matrices = rows_of(step_.matrix);
    const Rows from = rows_of(step_.row_factors[0]);
    Rows to;
    set_written(to);
    const auto* const all_weights = static_cast<const std::byte*>(weights());
    for (std::int64_t begin = 0, end = 0; begin < inner_.entries();) {
      while (end < inner_.entries() && matrices.offsets[end] == matrices.offsets[begin]) ++end;
      const std::int64_t rows =
          divide_up(end - begin, divide_up(end - begin, step_.gemms.back().rows));
      std::byte* const product = multiply({from.base, from.offsets + begin, from.are_far}, rows,
                                          matrices.base + matrices.offsets[begin]);
      step_.products->add_rows[0]({rows,
                                   step_.row_bytes,
                                   {to.base, to.offsets + begin, to.are_far},
                                   {{product, step_.packing->converted}},
                                   all_weights + begin * step_.element_bytes});
      begin += rows;
    }
  }

  std::byte* multiply(const Rows& from, std::int64_t rows, const std::byte* matrix) const {
    const auto& [height, gemm] =
        *std::ranges::lower_bound(step_.gemms, rows, {}, &IndexedStep::Gemm::rows);
    const std::int64_t row_bytes = step_.lanes * step_.element_bytes;
    std::byte* const packed =
        pack_rows(step_, *step_.packing, from, rows, row_bytes, 0, worker_.scratch);
    std::memset(packed + rows * row_bytes, 0, (height - rows) * row_bytes);
    std::byte* const product = worker_.scratch + step_.buffers[1];
    Pass pass{};
    pass.operands.a = (gemm.swaps ? matrix : packed) + gemm.origin[side_a];
    pass.operands.b = (gemm.swaps ? packed : matrix) + gemm.origin[side_b];
    pass.operands.c = product + gemm.origin[side_c];
    pass.operands.alpha = {1, 0, 1};
    pass.operands.update = Update::assign;
    TileRunner(gemm, pass, worker_.scratch, worker_.pace).run({0, gemm.tasks()});
    return product;
  }

  const IndexedStep& step_;
  const KeptTables* kept_;
  std::int64_t first_kept_;
  IndexedKernel row_kernel_;
  const ProductKernels* products_;
  std::span<std::byte* const> tensors_;
  const Redirection& redirection_;
  const Worker& worker_;
  bool adds_;
  int result_;
  EntryTables inner_;
  EntryTables outer_;

  IndexedTile tile_;  ///< Set in place for each call, since a copy would wait for those stores.
  const KeptTables::Tile* kept_tile_ = nullptr;
  const std::size_t* first_offsets_ = nullptr;

  std::int64_t entry_ = 0;  ///< Of the outer tile.
  bool is_grouped_ = false;
  Interval written_{};  ///< By the inner tile, if there is a redirection.

  Lookahead later_{};
  std::int64_t listed_ = 0;
  std::int64_t runs_ = 1;
  SmallVector<Interval, 8> spans_;  ///< Of the inner tile, by stream.
};

}  // namespace

bool run_indexed(const PlacedIndexed& placed, const PerAxis<std::int64_t>& piece,
                 std::span<std::byte* const> tensors, const Redirection& redirection, bool adds,
                 const Worker& worker) {
  const KeptFlags kept;
  EntryWalk(placed, piece, tensors, redirection, adds, worker).run();
  return placed.step.is_guarded && take_flags(range_flags) != 0;
}

Interval written_bytes(const IndexedStep& step, std::span<std::byte* const> tensors,
                       std::byte* scratch) {
  Interval all = step.row_reach;
  for (const EntryLevel* level : {&step.inner, &step.outer}) {
    EntryTables tables(step, *level, tensors, scratch);
    Interval own{INT64_MAX, INT64_MIN};
    for (std::int64_t tile = 0; tile < level->tiles; ++tile) {
      tables.fill(tile, true);
      const auto [least, most] = tables.interval(step.result());
      const std::int64_t start = tables.start(step.result());
      own = {std::min(own.least, start + least), std::max(own.most, start + most)};
    }
    all = {all.least + own.least, all.most + own.most};
  }
  return all;
}

}  // namespace einloom::detail
