#include "run/indexed/tiles.hpp"

#include <cstring>

#include "platform/float_flags.hpp"
#include "run/indexed/tables.hpp"

namespace einloom::detail {
namespace {

using Kind = IndexedScheme::Kind;

class EntryWalk {
 public:
  EntryWalk(const IndexedStep& step, std::span<std::byte* const> tensors,
            const Redirection& redirection, const Worker& worker)
      : step_(step),
        tensors_(tensors),
        redirection_(redirection),
        worker_(worker),
        result_(step.result()),
        inner_(step, step.inner, tensors, worker.scratch),
        outer_(step, step.outer, tensors, worker.scratch) {}

  void run() {
    const double cycles = step_.cycles / static_cast<double>(step_.inner.tiles * step_.outer.tiles);
    for (std::int64_t tile = 0; tile < step_.inner.tiles; ++tile) {
      inner_.fill(tile);
      group();
      if (redirection_.copy != nullptr) written_ = inner_.interval(result_);
      for (std::int64_t outer = 0; outer < step_.outer.tiles; ++outer) {
        if (tile == 0 || step_.outer.tiles > 1) outer_.fill(outer);
        for (entry_ = 0; entry_ < outer_.entries(); ++entry_) work();
        if (!worker_.pace.advance(cycles)) return;
      }
    }
  }

 private:
  void group() {
    using enum IndexedStep::Grouping;
    is_grouped_ =
        step_.grouping == if_crowded ? inner_.is_crowded(result_) : step_.grouping != none;
    if (is_grouped_) inner_.group_by(step_.grouping == by_matrix ? step_.matrix : result_);
  }

  Rows rows_of(int tensor) const {
    return {tensors_[tensor] + inner_.start(tensor) + outer_.start(tensor) +
                outer_.offsets(tensor)[entry_],
            inner_.offsets(tensor), step_.is_far[tensor]};
  }

  /// The result's rows, of which some may go to the copy.
  Rows written_rows() const {
    const Rows own = rows_of(result_);
    if (redirection_.copy == nullptr) return own;
    const std::int64_t first = redirection_.begin - own.base;
    const std::int64_t last = redirection_.end - own.base - step_.row_bytes;
    const std::int64_t away = redirection_.copy - redirection_.begin;
    if (written_.most < first || written_.least > last) return own;
    if (written_.least >= first && written_.most <= last)
      return {offset_by(own.base, away), own.offsets, own.are_far};
    auto* const table = reinterpret_cast<std::int64_t*>(worker_.scratch + step_.redirected);
    for (std::int64_t entry = 0; entry < inner_.entries() + entries_ahead; ++entry) {
      const std::int64_t offset = own.offsets[entry];
      table[entry] = offset + (offset >= first && offset <= last ? away : 0);
    }
    return {own.base, table, own.are_far};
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

  void work() const {
    if (step_.products == nullptr) return move();
    const std::span<const int> factors = step_.row_factors;
    if (step_.kind == Kind::gemm) return multiply_groups();
    if (step_.kind == Kind::rows) {
      return step_.products->add_rows[factors.size() - 1](
          tile_of(factors, step_.row_bytes, written_rows(), weights()));
    }
    std::byte* const sums = worker_.scratch + step_.weights;
    step_.products->dots[factors.size() - 1](
        tile_of(factors, step_.lanes * step_.element_bytes, {sums}, weights()));
    step_.products->add_rows[0](
        {inner_.entries(), step_.row_bytes, written_rows(), {{sums, step_.adjacent}}, step_.ones});
  }

  /// With one factor, which may have to be converted.
  void move() const {
    const IndexedKernel kernel = step_.adding ? step_.adding->kernel : step_.kernels->copy_rows;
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
  int result_;
  EntryTables inner_;
  EntryTables outer_;

  std::int64_t entry_ = 0;  ///< Of the outer tile.
  bool is_grouped_ = false;
  Interval written_{};  ///< By the inner tile, if there is a redirection.
};

}  // namespace

bool run_indexed(const IndexedStep& step, std::span<std::byte* const> tensors,
                 const Redirection& redirection, const Worker& worker) {
  const KeptFlags kept;
  EntryWalk(step, tensors, redirection, worker).run();
  return step.is_guarded && take_flags(range_flags) != 0;
}

Interval written_bytes(const IndexedStep& step, std::span<std::byte* const> tensors,
                       std::byte* scratch) {
  Interval all{0, step.row_bytes - 1};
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
