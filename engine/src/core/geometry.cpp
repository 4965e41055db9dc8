#include "core/geometry.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

namespace einloom::detail {

Extent extent_of(const Layout& layout) {
  if (layout.size() == 0) return {};
  Extent elements{0, 1};
  for (std::size_t axis = 0; axis < layout.rank(); ++axis) {
    const std::int64_t reach = (layout.shape()[axis] - 1) * layout.strides()[axis];
    (reach < 0 ? elements.begin : elements.end) += reach;
  }
  const auto bytes = static_cast<std::int64_t>(size_of(layout.dtype()));
  return {elements.begin * bytes, elements.end * bytes};
}

Layout column_major(DType dtype, const Dims& shape) {
  Dims reversed = shape;
  std::reverse(reversed.begin(), reversed.end());
  Dims strides = Layout(dtype, reversed).strides();
  std::reverse(strides.begin(), strides.end());
  return {dtype, shape, strides};
}

bool is_row_major(const Layout& layout) {
  if (layout.size() == 0) return true;
  std::int64_t expected = 1;
  for (std::size_t axis = layout.rank(); axis-- > 0;) {
    if (layout.shape()[axis] > 1 && layout.strides()[axis] != expected) return false;
    expected *= layout.shape()[axis];
  }
  return true;
}

bool may_overlap_itself(const Layout& layout) {
  if (is_row_major(layout)) return false;
  std::array<std::pair<std::int64_t, std::int64_t>, max_rank> axes;
  auto* last = axes.data();
  for (std::size_t axis = 0; axis < layout.rank(); ++axis) {
    const std::int64_t size = layout.shape()[axis];
    if (size > 1) *last++ = {std::abs(layout.strides()[axis]), size};
  }
  std::sort(axes.data(), last);
  std::int64_t reach = 0;
  for (const auto* axis = axes.data(); axis != last; ++axis) {
    if (axis->first <= reach) return true;
    reach += axis->first * (axis->second - 1);
  }
  return false;
}

}  // namespace einloom::detail
