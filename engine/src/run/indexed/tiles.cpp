#include "run/indexed/tiles.hpp"

#include <cstring>

#include "platform/float_flags.hpp"
#include "run/indexed/tables.hpp"

namespace einloom::detail {
namespace {

using Kind = IndexedScheme::Kind;

constexpr int outer_entries_ahead = 2;  // Fitted on Zen 5.

class EntryWalk {
 public:
  EntryWalk(const IndexedStep& step, std::span<std::byte* const> tensors,
            const Redirection& redirection, bool adds, const Worker& worker)
      : step_(step),
        tensors_(tensors),
        redirection_(redirection),
        worker_(worker),
        adds_(adds),
        result_(step.result()),
        inner_(step, step.inner, tensors, worker.scratch),
        outer_(step, step.outer, tensors, worker.scratch) {}

  void run() {
    const double cycles = step_.cycles / static_cast<double>(step_.inner.tiles * step_.outer.tiles);
    if (!adds_ && !step_.assigns_dots) clear();
    for (std::int64_t tile = 0; tile < step_.inner.tiles; ++tile) {
      inner_.fill(tile);
      group();
      measure_streams();
      if (redirection_.copy != nullptr) written_ = inner_.interval(result_);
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

  /// For the kernel that takes longest, which asks for some at each run of entries.
  IndexedTile paced(IndexedTile tile) {
    tile.later = &later_;
    tile.later_lines = listed_ == 0 ? 0 : static_cast<int>(divide_up(listed_, runs_));
    return tile;
  }

  void group() {
    using enum IndexedStep::Grouping;
    is_grouped_ =
        step_.grouping == if_crowded ? inner_.is_crowded(result_) : step_.grouping != none;
    if (is_grouped_) inner_.group_by(step_.grouping == by_matrix ? step_.matrix : result_);
  }

  Rows rows_of(int tensor) const {
    return {tensors_[tensor] + inner_.start(tensor) + outer_.start(tensor) +
                outer_.offsets(tensor)[entry_],
            inner_.offsets(tensor), step_.rows[tensor].are_far, step_.rows[tensor].lane_bytes};
  }

  /// The result's rows, of which some may go to the copy.
  Rows written_rows() const {
    Rows own = rows_of(result_);
    if (redirection_.copy == nullptr) return own;
    const std::int64_t first = redirection_.begin - own.base - step_.row_reach.least;
    const std::int64_t last = redirection_.end - own.base - step_.row_reach.most - 1;
    const std::int64_t away = redirection_.copy - redirection_.begin;
    if (written_.most < first || written_.least > last) return own;
    if (written_.least >= first && written_.most <= last) {
      own.base = offset_by(own.base, away);
      return own;
    }
    auto* const table = reinterpret_cast<std::int64_t*>(worker_.scratch + step_.redirected);
    step_.kernels->move_offsets(own.offsets, inner_.entries() + entries_ahead, {first, last}, away,
                                table);
    own.offsets = table;
    return own;
  }

  IndexedTile tile_of(std::span<const int> factors, std::int64_t row_bytes, const Rows& c,
                      const void* weights) const {
    IndexedTile tile{inner_.entries(), row_bytes, c, {}, weights};
    for (std::size_t place = 0; place < factors.size(); ++place)
      tile.factors[place] = rows_of(factors[place]);
    return tile;
  }

  /// The product of the coefficient and the scalar factors.
  const void* weights() const {
    std::span<const int> scalars = step_.scalar_factors;
    const void* product = step_.coefficients;
    if (step_.leads_with_weights && !is_grouped_) {
      product = rows_of(scalars[0]).base;
      scalars = scalars.subspan(1);
    }
    std::byte* const buffer = worker_.scratch + step_.weights;
    while (!scalars.empty()) {
      const std::span some = scalars.first(std::min<std::size_t>(scalars.size(), max_row_factors));
      step_.products->dots[some.size() - 1](tile_of(some, step_.element_bytes, {buffer}, product));
      product = buffer;
      scalars = scalars.subspan(some.size());
    }
    return product;
  }

  void work() {
    if (step_.products == nullptr) return move();
    const std::span<const int> factors = step_.row_factors;
    if (step_.kind == Kind::gemm) return multiply_groups();
    if (step_.kind == Kind::rows) {
      return step_.row_kernel(paced(tile_of(factors, step_.row_bytes, written_rows(), weights())));
    }
    const bool assigns = step_.assigns_dots && !adds_;
    std::byte* const sums = assigns ? rows_of(result_).base : worker_.scratch + step_.weights;
    step_.row_kernel(paced(tile_of(factors, step_.lanes * step_.element_bytes, {sums}, weights())));
    if (assigns) return;
    step_.products->add_rows[0](
        {inner_.entries(), step_.row_bytes, written_rows(), {{sums, step_.adjacent}}, step_.ones});
  }

  /// With one factor, which may have to be converted.
  void move() {
    const IndexedKernel kernel = step_.row_kernel;
    const std::int64_t entries = inner_.entries();
    Rows from = rows_of(0);
    Rows to = written_rows();
    if (!step_.packing) return kernel({entries, step_.row_bytes, to, {from}, step_.ones});
    for (std::int64_t done = 0; done < step_.lanes; done += step_.packed_lanes) {
      // A short last part leaves in the buffer what the one before it put there.
      const std::int64_t lanes = std::min(step_.packed_lanes, step_.lanes - done);
      if (lanes < step_.packed_lanes)
        std::memset(worker_.scratch + step_.buffers[0], 0,
                    entries * step_.packed_lanes * step_.source_bytes);
      std::byte* const packed =
          pack_rows(step_, *step_.packing, from, entries, lanes * step_.source_bytes,
                    entries * step_.packed_lanes, worker_.scratch);
      kernel({entries,
              lanes * step_.element_bytes,
              to,
              {{packed, step_.packing->converted}},
              step_.ones});
      from.base += lanes * step_.source_bytes;
      to.base += lanes * step_.element_bytes;
    }
  }

  /// Each group is cut into equal parts that the largest GEMM can take.
  void multiply_groups() const {
    const Rows matrices = rows_of(step_.matrix);
    const Rows from = rows_of(step_.row_factors[0]);
    const Rows to = written_rows();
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
  std::span<std::byte* const> tensors_;
  const Redirection& redirection_;
  const Worker& worker_;
  bool adds_;
  int result_;
  EntryTables inner_;
  EntryTables outer_;

  std::int64_t entry_ = 0;  ///< Of the outer tile.
  bool is_grouped_ = false;
  Interval written_{};  ///< By the inner tile, if there is a redirection.

  Lookahead later_{};
  std::int64_t listed_ = 0;
  std::int64_t runs_ = 1;
  SmallVector<Interval, 8> spans_;  ///< Of the inner tile, by stream.
};

}  // namespace

bool run_indexed(const IndexedStep& step, std::span<std::byte* const> tensors,
                 const Redirection& redirection, bool adds, const Worker& worker) {
  const KeptFlags kept;
  EntryWalk(step, tensors, redirection, adds, worker).run();
  return step.is_guarded && take_flags(range_flags) != 0;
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
