// Runs the GEMMs of a step.

#include "blocks/step_runner.hpp"
#include "core/dtypes.hpp"

namespace einloom::detail::blocks {
namespace {

using Window = std::array<std::int64_t, 2>;

class GridRunner {
 public:
  GridRunner(const GridStep& step, const KernelSet& kernels)
      : step_(step),
        kernels_(kernels.grids(real_of(step.dtype) == DType::float64, is_complex(step.dtype))),
        parts_(is_complex(step.dtype) ? 2 : 1),
        real_bytes_(static_cast<std::int64_t>(size_of(real_of(step.dtype)))),
        lanes_(kernels.vector_bytes / real_bytes_) {}

  void pack(int side, const GridStep::Strip& strip, void* const* bases, std::byte* to) const {
    const GridStep::Operand& operand = step_.operands[side];
    const GridStep::Matrix& matrix = operand.matrices[strip.matrix];
    const Window free{strip.begin, strip.end};
    const Window summed{0, matrix.depth / parts_};
    const std::int64_t count = strip.end - strip.begin;
    PackedMatrix packed{
        to, count, matrix.depth, matrix.depth, strip.row_stride, operand.conjugated, false};
    if (side == 0) {
      move(GridTransfer::pack, matrix.grid, {free, summed}, bases, to, strip.row_stride);
    } else {
      move(GridTransfer::pack, matrix.grid, {summed, free}, bases, to, parts_ * strip.row_stride);
      packed = {to,
                matrix.depth,
                count * parts_,
                padded(count),
                strip.row_stride,
                operand.conjugated,
                parts_ > 1};
    }
    if (packed.columns < packed.padded_columns || packed.conjugates || packed.adds_rotated_rows)
      kernels_.finish(packed);
  }

  /// Where the products go: into a temporary at `first`, or else through `bases`.
  struct Output {
    std::byte* first;
    void* const* bases;
    GridTransfer transfer;
    double alpha;
  };

  /// Of a strip that is packed at the start of `scratch`, with all its partners.
  void multiply(const GridStep::Strip& own, std::byte* scratch, const std::byte* shared,
                const Output& output) const {
    const GridStep::Operand& partners = step_.operands[step_.shared_side];
    for (auto index = step_.first_products[own.matrix];
         index < step_.first_products[own.matrix + 1]; ++index) {
      const GridStep::Product& product = step_.products[index];
      const GridStep::Matrix& matrix = partners.matrices[product.shared_matrix];
      for (int strip = matrix.first_strip; strip < matrix.end_strip; ++strip) {
        std::array strips{&own, &partners.strips[strip]};
        std::array<const std::byte*, 2> packed{scratch, shared + strips[1]->offset};
        if (step_.shared_side == 0)
          std::swap(strips[0], strips[1]), std::swap(packed[0], packed[1]);
        multiply_tile(product, *strips[0], *strips[1], packed, scratch + step_.strip_bytes, output);
      }
    }
  }

 private:
  std::int64_t padded(std::int64_t columns) const {
    return (columns * parts_ + lanes_ - 1) & -lanes_;
  }

  void move(GridTransfer transfer, const Grid& grid, const std::array<Window, 2>& windows,
            void* const* bases, void* matrix, std::int64_t row_stride, double alpha = 1) const {
    GridMove request{&step_.cells[grid.first_cell],
                     grid.counts[1],
                     {},
                     {},
                     {},
                     {},
                     step_.walks.data(),
                     step_.offsets.data(),
                     bases,
                     matrix,
                     row_stride,
                     alpha};
    for (const int side : {0, 1}) {
      const auto [begin, end] = windows[side];
      const std::int64_t* const starts = request.starts[side] =
          &step_.starts[grid.first_start[side]];
      request.begin[side] = begin;
      request.end[side] = end;
      if (begin > 0)
        request.first_cell[side] =
            std::upper_bound(starts, starts + grid.counts[side], begin) - starts - 1;
    }
    kernels_.moves[static_cast<int>(transfer)](request);
  }

  void multiply_tile(const GridStep::Product& product, const GridStep::Strip& rows,
                     const GridStep::Strip& columns, const std::array<const std::byte*, 2>& packed,
                     std::byte* buffer, const Output& output) const {
    const std::int64_t width = padded(columns.end - columns.begin);
    TileProduct tile{packed[0],
                     packed[1],
                     buffer,
                     {rows.row_stride, columns.row_stride, width},
                     rows.end - rows.begin,
                     width >> std::countr_zero<std::uint64_t>(lanes_),
                     &step_.segments[product.first_segment],
                     0,
                     false};
    if (output.first != nullptr) {
      tile.c = output.first + product.offset +
               (rows.begin * product.row_stride + columns.begin * parts_) * real_bytes_;
      tile.row_strides[2] = product.row_stride;
    }
    for (const SumSegment* const end = step_.segments.data() + product.end_segment;
         tile.segments != end;) {
      std::int64_t depth = 0;
      const SumSegment* next = tile.segments;
      while (next != end && (depth += next->length) <= step_.k_block) ++next;
      tile.segment_count = next - tile.segments;
      kernels_.multiply(tile);
      tile.segments = next;
      tile.adds = true;
    }
    if (output.first != nullptr) return;
    move(output.transfer, product.grid,
         {Window{rows.begin, rows.end}, Window{columns.begin, columns.end}}, output.bases, buffer,
         width, output.alpha);
  }

  const GridStep& step_;
  const GridKernels& kernels_;
  std::int64_t parts_;
  std::int64_t real_bytes_;
  std::int64_t lanes_;
};

}  // namespace

void StepRunner::run_grids(const BlockStep& step, const GridStep& grids) {
  const GridRunner runner(grids, *plan_.machine.kernels);
  auto* const workspace = static_cast<std::byte*>(workspace_);
  std::byte* const shared = workspace + grids.shared_offset;
  const int side = grids.shared_side;
  share(grids.packing, threads_for(grids.packing), 0,
        [&](int item, std::byte* /*scratch*/, bool /*is_caller*/) {
          const GridStep::Strip& strip = grids.operands[side].strips[item];
          runner.pack(side, strip, bases_of(grids.operands[side].source), shared + strip.offset);
        });
  const GridRunner::Output output{
      step.target == in_workspace ? workspace + step.target_offset : nullptr, bases_of(step.target),
      accumulates_ ? GridTransfer::add : GridTransfer::assign, step.coefficient.number.real()};
  share(grids.multiplying, threads_for(grids.multiplying), step.scratch_bytes,
        [&](int item, std::byte* scratch, bool /*is_caller*/) {
          const GridStep::Strip& strip = grids.operands[1 - side].strips[item];
          runner.pack(1 - side, strip, bases_of(grids.operands[1 - side].source), scratch);
          runner.multiply(strip, scratch, shared, output);
        });
}

}  // namespace einloom::detail::blocks
