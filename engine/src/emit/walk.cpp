#include "emit/walk.hpp"

#include "core/dtypes.hpp"

namespace einloom::detail {

void Walk::add(const Loop& outer) {
  Loop& inner = loops.back();
  const auto continues = [&](std::int64_t mine, std::int64_t next) {
    return mine * inner.extent == next;
  };
  elements *= outer.extent;
  if (inner.extent == 1) {
    inner = outer;
  } else if (std::ranges::equal(inner.stride, outer.stride, continues)) {
    inner.extent *= outer.extent;
  } else {
    loops.push_back(outer);
  }
}

Reals reals_of(const Nest& nest, Side side) {
  const DType stored = nest.descriptors[side].stored;
  const std::int64_t parts = is_complex(stored) ? 2 : 1;
  Reals reals{{}, real_of(stored)};
  reals.walk.origin[0] = parts * nest.origin[side];
  reals.walk.add({parts, {1}});
  for (const int index : nest.by_stride[side])
    reals.walk.add({nest.axes[index].extent, {parts * nest.axes[index].stride[side]}});
  return reals;
}

Reals reals_of(const Layout& layout) {
  Nest nest;
  nest.descriptors[side_b].stored = layout.dtype();
  for (std::size_t axis = 0; axis < layout.rank() && layout.size() > 0; ++axis) {
    if (layout.shape()[axis] > 1 && layout.strides()[axis] != 0)
      nest.axes.push_back({layout.shape()[axis], {0, layout.strides()[axis], 0}, {}});
  }
  normalise(nest);
  Reals reals = reals_of(nest, side_b);
  if (layout.size() == 0) reals.walk.elements = 0;
  return reals;
}

}  // namespace einloom::detail
