// Plans a product of two block tensors as GEMMs.

#include "blocks/grid_writer.hpp"
#include "blocks/prices.hpp"
#include "core/dtypes.hpp"

namespace einloom::detail::blocks {
namespace {

// By design. A k-block of a strip of lanes lies in L2 while a strip of rows goes past it.
constexpr std::int64_t usual_rows = 24 * max_tile_rows;
constexpr std::int64_t least_rows = 8 * max_tile_rows;
constexpr std::int64_t usual_row_bytes = 1024;
constexpr std::int64_t least_row_bytes = 256;
constexpr std::int64_t most_row_bytes = 4096;  // For a strip so shallow that it lies in L1.
constexpr double most_strip_bytes = 2 << 20;
constexpr double share_of_l2 = 0.4;
constexpr std::int64_t deepest_k_block = 384;
constexpr double wanted_tasks = 32;

/// A tensor's labels in the order in which its largest block lies in memory, outermost first.
Labels memory_order(const PieceTensor& tensor, const Sections& sizes) {
  const Pattern& pattern = tensor.pattern;
  int largest = 0;
  std::int64_t most = 0;
  for (int block = 0; block < pattern.size(); ++block) {
    const std::int64_t elements = tensor.is_needed[block] ? pattern.elements(block, sizes) : 0;
    if (elements > most) largest = block, most = elements;
  }
  Labels labels = pattern.labels;
  std::ranges::stable_sort(labels, std::greater(), [&](Label label) {
    const std::int64_t stride = tensor.strides_of(largest)[axis_of(pattern.labels, label)];
    return stride == 0 ? INT64_MAX : std::abs(stride);
  });
  return labels;
}

Axes axes_of(const PieceTensor& tensor, const Labels& labels) {
  Axes axes;
  for (const Label label : labels) axes.push_back(axis_of(tensor.pattern.labels, label));
  return axes;
}

class GridPlanner {
 public:
  GridPlanner(const Matching& matching, std::array<const PieceTensor*, 2> inputs,
              PieceTensor& output, const Sections& sizes, const Machine& machine)
      : matching_(matching),
        inputs_(inputs),
        output_(output),
        sizes_(sizes),
        machine_(machine),
        is_temporary_(output.source == in_workspace),
        parts_(is_complex(output.dtype) ? 2 : 1),
        real_bytes_(static_cast<std::int64_t>(size_of(real_of(output.dtype)))),
        lanes_(machine.kernels->vector_bytes / real_bytes_),
        writer_(step_, sizes,
                std::max(inputs[0]->pattern.labels.size(), inputs[1]->pattern.labels.size())) {}

  BlockStep plan(std::int64_t& bytes) {
    measure();
    choose_scheme();
    for (const int role : {0, 1}) add_matrices(role);
    bytes = add_products();
    for (const int role : {0, 1}) add_strips(role);
    BlockStep planned{.cycles = step_.packing.cycles + step_.multiplying.cycles,
                      .scratch_bytes = step_.strip_bytes + step_.tile_bytes};
    for (std::size_t index = 0; index < depths_.size(); ++index) {
      const auto [a, b] = matching_.rectangles[index].classes;
      planned.products += static_cast<double>(extents_[0][a]) *
                          static_cast<double>(extents_[1][b]) * static_cast<double>(depths_[index]);
    }
    planned.work = std::move(step_);
    return planned;
  }

 private:
  /// A *role* is a side of the step, which may be the other side of the matching.
  int side_of(int role) const { return role ^ swaps_; }
  std::int64_t padded(std::int64_t columns) const { return round_up(columns * parts_, lanes_); }

  void measure() {
    const auto totals = [&](const Groups& groups, const Pattern& pattern) {
      std::vector<std::int64_t> all(groups.size());
      for (int group = 0; group < groups.size(); ++group) {
        for (const int key : groups[group]) all[group] += pattern.elements(key, sizes_);
      }
      return all;
    };
    sum_lengths_ = totals(matching_.shared_members, matching_.shared);
    for (const int side : {0, 1})
      extents_[side] = totals(matching_.sides[side].members, matching_.sides[side].free);
    for (const Rectangle& rectangle : matching_.rectangles) {
      std::int64_t& depth = depths_.emplace_back();
      for (const auto& entries : rectangle.entries)
        depth += sum_lengths_[matching_.sides[0].sums.items[entries[0]]];
    }
  }

  double multiply_cycles(std::int64_t rows, std::int64_t columns, std::int64_t depth) const {
    const std::int64_t vectors = padded(columns) / lanes_;
    const auto sums = static_cast<double>(rows) * static_cast<double>(vectors);
    const auto register_blocks = static_cast<double>(divide_up(rows, max_tile_rows)) *
                                 static_cast<double>(divide_up(vectors, 2));
    return tile_cycles + register_blocks * register_block_cycles +
           sums * (1 + static_cast<double>(depth * parts_) *
                           machine_.multiply_add_cycles(real_of(output_.dtype)));
  }

  /// Which side fills the lanes and which is shared, and the order of the labels on each.
  void choose_scheme() {
    const std::array orders{memory_order(*inputs_[0], sizes_), memory_order(*inputs_[1], sizes_)};
    const Labels result_order = is_temporary_ ? Labels() : memory_order(output_, sizes_);
    const auto cycles_with_lanes_on = [&](int side) {
      double cycles = 0;
      for (std::size_t index = 0; index < depths_.size(); ++index) {
        const auto& classes = matching_.rectangles[index].classes;
        cycles += multiply_cycles(extents_[1 - side][classes[1 - side]],
                                  extents_[side][classes[side]], depths_[index]);
      }
      const auto charge = [&](const PieceTensor& tensor, const Labels& order,
                              const Labels& across) {
        if (!order.empty() && !has(across, order.back()))
          cycles += transposed_element_cycles * tensor.elements;
      };
      const Labels& lanes = matching_.sides[side].free.labels;
      charge(*inputs_[side], orders[side], lanes);
      charge(*inputs_[1 - side], orders[1 - side], matching_.shared.labels);
      charge(output_, result_order, lanes);
      return cycles + (parts_ > 1 ? 2 * moved_element_cycles * inputs_[side]->elements : 0);
    };
    swaps_ = cycles_with_lanes_on(0) < cycles_with_lanes_on(1) ? 1 : 0;

    const int larger = inputs_[1]->elements > inputs_[0]->elements ? 1 : 0;
    summed_ = common(orders[larger], matching_.shared.labels);
    for (const int role : {0, 1}) {
      const PieceTensor& input = *inputs_[side_of(role)];
      const bool follows_result = !is_temporary_ && output_.elements > input.elements;
      free_[role] = common(follows_result ? result_order : orders[side_of(role)],
                           matching_.sides[side_of(role)].free.labels);
      step_.operands[role] = {input.source, input.conjugated};
    }
    step_.dtype = output_.dtype;
    step_.shared_side = side_of(1 - larger);
    const auto fitting = static_cast<std::int64_t>(share_of_l2 * machine_.bytes(Level::l2));
    step_.k_block = machine_.policies.tile_side > 0
                        ? machine_.policies.tile_side
                        : std::clamp<std::int64_t>(fitting / usual_row_bytes, 64, deepest_k_block);
  }

  void add_matrices(int role) {
    const MatchedSide& side = matching_.sides[side_of(role)];
    const PieceTensor& tensor = *inputs_[side_of(role)];
    const Axes free = axes_of(tensor, free_[role]);
    const Axes summed = axes_of(tensor, summed_);
    entry_starts_[role].resize(side.sums.items.size());
    std::vector<int> place_of(matching_.shared.size(), -1);
    std::vector<int> keys;
    for (int own = 0; own < side.members.size(); ++own) {
      std::int64_t depth = 0;
      for (int entry = side.sums.starts[own]; entry < side.sums.starts[own + 1]; ++entry) {
        if (!side.is_used[entry]) continue;
        entry_starts_[role][entry] = static_cast<std::int32_t>(depth);
        depth += sum_lengths_[side.sums.items[entry]] * parts_;
        for (const int key : matching_.shared_members[side.sums.items[entry]]) {
          place_of[key] = static_cast<int>(keys.size());
          keys.push_back(key);
        }
      }
      const std::span<const int> members = side.members[own];
      std::array starts{writer_.add_starts(side.free, members),
                        writer_.add_starts(matching_.shared, keys)};
      std::array counts{static_cast<int>(members.size()), static_cast<int>(keys.size())};
      if (role == 1) std::swap(starts[0], starts[1]), std::swap(counts[0], counts[1]);
      const Grid grid = writer_.add_grid(starts, counts);
      for (int member = 0; member < std::ssize(members); ++member) {
        for (const int block : side.blocks[members[member]]) {
          const int place = place_of[side.shared_of[block]];
          if (place < 0) continue;
          role == 0 ? writer_.set_cell(grid, member, place, tensor, block, free, summed)
                    : writer_.set_cell(grid, place, member, tensor, block, summed, free);
        }
      }
      step_.operands[role].matrices.push_back({grid, depth, 0, 0});
      for (const int key : keys) place_of[key] = -1;
      keys.clear();
    }
  }

  /// Stretches that go on from each other on both sides are joined, and then cut into k-blocks.
  void add_segments(const Rectangle& rectangle) {
    SumSegment open{};
    const auto close = [&] {
      for (auto left = divide_up(open.length, step_.k_block); left > 0; --left) {
        const auto length = static_cast<std::int32_t>(open.length / left);
        step_.segments.push_back({{open.first[0], open.first[1]}, length});
        open = {{open.first[0] + length, open.first[1] + length}, open.length - length};
      }
    };
    for (const auto& entries : rectangle.entries) {
      const std::int32_t a = entry_starts_[0][entries[side_of(0)]];
      const std::int32_t b = entry_starts_[1][entries[side_of(1)]];
      if (a != open.first[0] + open.length || b != open.first[1] + open.length) {
        close();
        open = {{a, b}, 0};
      }
      open.length += static_cast<std::int32_t>(
          sum_lengths_[matching_.sides[0].sums.items[entries[0]]] * parts_);
    }
    close();
  }

  /// Gives the bytes of a temporary.
  std::int64_t add_products() {
    const int own_side = side_of(1 - step_.shared_side);
    std::vector<int> owners;
    owners.reserve(matching_.rectangles.size());
    for (const Rectangle& rectangle : matching_.rectangles)
      owners.push_back(rectangle.classes[own_side]);
    const Groups by_owner = grouped(owners, matching_.sides[own_side].members.size());
    step_.first_products.assign(by_owner.starts.begin(), by_owner.starts.end());
    matrix_cycles_.resize(by_owner.size());
    if (is_temporary_) {
      output_.addresses.resize(output_.pattern.size());
      output_.strides.resize(output_.pattern.size() * output_.pattern.labels.size());
    }

    const std::array sides{&matching_.sides[side_of(0)], &matching_.sides[side_of(1)]};
    const std::array axes{axes_of(output_, free_[0]), axes_of(output_, free_[1])};
    KeyBuilder key(matching_.kept, {&sides[0]->free.labels, &sides[1]->free.labels});
    std::int64_t bytes = 0;
    for (const int index : by_owner.items) {
      const Rectangle& rectangle = matching_.rectangles[index];
      const std::array classes{rectangle.classes[side_of(0)], rectangle.classes[side_of(1)]};
      const std::int64_t rows = extents_[side_of(0)][classes[0]];
      const std::int64_t columns = extents_[side_of(1)][classes[1]];
      GridStep::Product product{
          classes[step_.shared_side], std::ssize(step_.segments), 0, bytes, padded(columns), {}};
      add_segments(rectangle);
      product.end_segment = std::ssize(step_.segments);
      const Grid& down = step_.operands[0].matrices[classes[0]].grid;
      const Grid& across = step_.operands[1].matrices[classes[1]].grid;
      const std::array starts{down.first_start[0], across.first_start[1]};
      double& cycles = matrix_cycles_[owners[index]];
      cycles += multiply_cycles(rows, columns, depths_[index]);
      if (is_temporary_) {
        bytes += rows * product.row_stride * real_bytes_;
      } else {
        product.grid = writer_.add_grid(starts, {down.counts[0], across.counts[1]});
        cycles += move_cycles(product.grid, rows * columns);
      }
      for (int row = 0; row < down.counts[0]; ++row) {
        key.take(sides[0]->free.keys[sides[0]->members[classes[0]][row]]);
        for (int column = 0; column < across.counts[1]; ++column) {
          const int block = output_.pattern.keys.find(
              key.take(sides[1]->free.keys[sides[1]->members[classes[1]][column]], 1));
          if (!is_temporary_) {
            writer_.set_cell(product.grid, row, column, output_, block, axes[0], axes[1]);
            continue;
          }
          const std::int64_t offset = step_.starts[starts[0] + row] * product.row_stride +
                                      step_.starts[starts[1] + column] * parts_;
          output_.addresses[block] = {product.offset + offset * real_bytes_, 0};
          set_strides(block, axes[0], product.row_stride / parts_);
          set_strides(block, axes[1], 1);
        }
      }
      step_.products.push_back(product);
    }
    return bytes;
  }

  void set_strides(int block, const Axes& axes, std::int64_t stride) {
    for (std::size_t place = axes.size(); place-- > 0;) {
      const int axis = axes[place];
      const std::int64_t size =
          sizes_[output_.pattern.labels[axis]][output_.pattern.keys[block][axis]];
      output_.strides_of(block)[axis] = size > 1 ? stride : 0;
      stride *= size;
    }
  }

  double move_cycles(const Grid& grid, std::int64_t elements) const {
    return cell_cycles * grid.counts[0] * grid.counts[1] +
           moved_element_cycles * static_cast<double>(elements * parts_);
  }

  /// In rows, or in elements along the lanes. `shrink` asks for smaller tasks.
  std::int64_t strip_length(int role, std::int64_t extent, std::int64_t depth,
                            double shrink) const {
    const std::int64_t element_bytes = parts_ * real_bytes_;
    const std::int64_t unit = role == 0 ? max_tile_rows : 2 * lanes_ / parts_;
    if (const int side = machine_.policies.tile_side; side > 0) return role == 0 ? side : 2 * unit;
    const auto in_l1 = static_cast<std::int64_t>(machine_.bytes(Level::l1) / 2) / depth;
    const std::int64_t usual =
        role == 0 ? usual_rows : std::clamp(in_l1, usual_row_bytes, most_row_bytes) / element_bytes;
    const double wanted =
        std::min({static_cast<double>(usual), static_cast<double>(extent) * shrink,
                  most_strip_bytes / static_cast<double>(depth * element_bytes)});
    const std::int64_t most = std::max(static_cast<std::int64_t>(wanted),
                                       role == 0 ? least_rows : least_row_bytes / element_bytes);
    return round_up(divide_up(extent, divide_up(extent, most)), unit);
  }

  void add_strips(int role) {
    GridStep::Operand& operand = step_.operands[role];
    const bool is_shared = role == step_.shared_side;
    const double task_cycles =
        std::max(machine_.threshold(machine_.prices.joining),
                 std::reduce(matrix_cycles_.begin(), matrix_cycles_.end()) / wanted_tasks);
    const std::int64_t line = cache_line_bytes / real_bytes_;
    std::vector<double> cycles;
    for (int own = 0; own < std::ssize(operand.matrices); ++own) {
      GridStep::Matrix& matrix = operand.matrices[own];
      if (matrix.depth == 0) continue;
      const std::int64_t extent = extents_[side_of(role)][own];
      const double work = is_shared ? 0 : matrix_cycles_[own];
      const std::int64_t length =
          strip_length(role, extent, matrix.depth, is_shared ? 1 : task_cycles / work);
      matrix.first_strip = static_cast<int>(operand.strips.size());
      for (std::int64_t begin = 0; begin < extent; begin += length) {
        const std::int64_t count = std::min(length, extent - begin);
        std::int64_t row_stride = role == 0 ? matrix.depth : padded(count);
        // Rows an odd number of lines apart spread over all of a cache's sets.
        if (row_stride >= 8 * line || (role == 1 && row_stride > line))
          row_stride = (divide_up(row_stride, line) | 1) * line;
        const std::int64_t bytes = round_up(
            (role == 0 ? count : matrix.depth) * row_stride * real_bytes_, cache_line_bytes);
        operand.strips.push_back({own, begin, begin + count, row_stride, step_.shared_bytes});
        if (is_shared) step_.shared_bytes += bytes;
        if (!is_shared) step_.strip_bytes = std::max(step_.strip_bytes, bytes);
        longest_[role] = std::max(longest_[role], count);
        cycles.push_back((work + move_cycles(matrix.grid, extent * matrix.depth / parts_)) *
                         static_cast<double>(count) / static_cast<double>(extent));
      }
      matrix.end_strip = static_cast<int>(operand.strips.size());
    }
    (is_shared ? step_.packing : step_.multiplying) = Tasks(cycles);
    if (!is_temporary_) step_.tile_bytes = longest_[0] * padded(longest_[1]) * real_bytes_;
  }

  const Matching& matching_;
  std::array<const PieceTensor*, 2> inputs_;
  PieceTensor& output_;
  const Sections& sizes_;
  const Machine& machine_;
  bool is_temporary_;
  std::int64_t parts_;
  std::int64_t real_bytes_;
  std::int64_t lanes_;
  GridStep step_{};
  GridWriter writer_;

  // In elements.
  std::array<std::vector<std::int64_t>, 2> extents_;  ///< By side of the matching, and class.
  std::vector<std::int64_t> sum_lengths_;             ///< By class of shared keys.
  std::vector<std::int64_t> depths_;                  ///< By rectangle.

  int swaps_ = 0;
  Labels summed_;
  std::vector<double> matrix_cycles_;  ///< Of the products of each matrix that is not shared.

  // By role.
  std::array<Labels, 2> free_;
  std::array<std::vector<std::int32_t>, 2> entry_starts_;
  std::array<std::int64_t, 2> longest_{};
};

}  // namespace

BlockStep plan_grid_step(const Matching& matching, std::array<const PieceTensor*, 2> inputs,
                         PieceTensor& output, const Sections& sizes, const Machine& machine,
                         std::int64_t& bytes) {
  return GridPlanner(matching, inputs, output, sizes, machine).plan(bytes);
}

}  // namespace einloom::detail::blocks
