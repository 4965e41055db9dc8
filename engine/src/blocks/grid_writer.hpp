#pragma once

// Writes the cells and walks of a step's grids.

#include "blocks/piece.hpp"

namespace einloom::detail::blocks {

/// The axes of a tensor that run along a grid's rows or columns, outermost first.
using Axes = std::vector<int>;

class GridWriter {
 public:
  GridWriter(GridStep& step, const Sections& sizes, std::size_t most_axes)
      : step_(step),
        sizes_(sizes),
        words_(2 * std::max<std::size_t>(most_axes, 1)),
        known_(words_.size()) {
    step_.offsets.push_back(0);  // For every walk of one run.
  }

  /// Gives where the starts of cells with these keys begin. The last is their total.
  std::int64_t add_starts(const Pattern& pattern, std::span<const int> keys) {
    const std::int64_t first = std::ssize(step_.starts);
    step_.starts.push_back(0);
    for (const int key : keys)
      step_.starts.push_back(step_.starts.back() + pattern.elements(key, sizes_));
    return first;
  }

  /// With room for its cells.
  Grid add_grid(std::array<std::int64_t, 2> first_start, std::array<std::int32_t, 2> counts) {
    const Grid grid{std::ssize(step_.cells), first_start, counts};
    step_.cells.resize(step_.cells.size() + std::int64_t{counts[0]} * counts[1]);
    return grid;
  }

  void set_cell(const Grid& grid, std::int64_t row, std::int64_t column, const PieceTensor& tensor,
                int block, const Axes& down, const Axes& across) {
    const auto [offset, base] = tensor.addresses[block];
    step_.cells[grid.first_cell + row * grid.counts[1] + column] = {
        offset, base, {walk_of(tensor, block, down), walk_of(tensor, block, across)}};
  }

 private:
  /// Axes that go on from each other are merged, and the innermost is then the run.
  std::int32_t walk_of(const PieceTensor& tensor, int block, const Axes& axes) {
    std::ranges::fill(words_, 1);
    std::size_t used = 0;  // A size and a stride for each axis, innermost first.
    for (std::size_t place = axes.size(); place-- > 0;) {
      const int axis = axes[place];
      const std::int64_t size =
          sizes_[tensor.pattern.labels[axis]][tensor.pattern.keys[block][axis]];
      const std::int64_t stride = tensor.strides_of(block)[axis];
      if (size == 1) continue;
      if (used > 0 && words_[used - 2] * words_[used - 1] == stride) {
        words_[used - 2] *= size;
      } else {
        words_[used++] = size;
        words_[used++] = stride;
      }
    }
    const int number = known_.add(words_.data());
    if (number < std::ssize(step_.walks)) return number;
    std::vector<std::int64_t>& offsets = step_.offsets;
    const std::int64_t first = used > 2 ? std::ssize(offsets) : 0;
    if (used > 2) offsets.push_back(0);
    for (std::size_t at = 2; at < used; at += 2) {
      const std::int64_t inner = std::ssize(offsets) - first;
      for (std::int64_t index = 0; index < inner * (words_[at] - 1); ++index)
        offsets.push_back(offsets[first + index] + words_[at + 1]);
    }
    step_.walks.push_back({first, words_[0], words_[1]});
    return number;
  }

  GridStep& step_;
  const Sections& sizes_;
  std::vector<std::int64_t> words_;
  KeyTable<std::int64_t> known_;
};

}  // namespace einloom::detail::blocks
