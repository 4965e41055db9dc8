// The layouts of slices, transposes and reshapes.

#include <algorithm>

#include "core/text.hpp"
#include "einloom/tensor.hpp"

namespace einloom::detail {
namespace {

std::int64_t count_of(const IndexRange& some, std::size_t axis, std::int64_t size) {
  const auto [begin, end, step] = some;
  if (step == 0) fail(ErrorKind::argument, "the slice of axis ", axis, " has a step of 0");
  const bool is_inside = step > 0 ? 0 <= begin && begin <= end && end <= size
                                  : -1 <= end && end <= begin && begin < size;
  if (!is_inside) {
    fail(ErrorKind::index, "the slice from ", begin, " to ", end, " by ", step,
         " does not lie in axis ", axis, ", which has size ", size);
  }
  return begin == end ? 0 : 1 + (end - begin - (step > 0 ? 1 : -1)) / step;
}

}  // namespace

Subview sliced(const Layout& layout, std::initializer_list<Cut> cuts) {
  if (cuts.size() > layout.rank()) {
    fail(ErrorKind::shape, "a tensor of shape ", to_text(layout.shape()), " cannot be sliced on ",
         counted(cuts.size(), "axis", "axes"));
  }
  Dims shape;
  Dims strides;
  std::int64_t offset = 0;
  for (std::size_t axis = 0; axis < layout.rank(); ++axis) {
    const std::int64_t size = layout.shape()[axis];
    const std::int64_t stride = layout.size() > 0 ? layout.strides()[axis] : 0;
    const auto [kind, given] = axis < cuts.size() ? cuts.begin()[axis] : Cut(full_extent);
    if (kind == Cut::Kind::index) {
      if (given.begin < 0 || given.begin >= size)
        fail(ErrorKind::index, "axis ", axis, " has size ", size, ", and no index ", given.begin);
      offset += given.begin * stride;
      continue;
    }
    const IndexRange some = kind == Cut::Kind::all ? IndexRange{0, size} : given;
    const std::int64_t count = count_of(some, axis, size);
    shape.push_back(count);
    strides.push_back(count > 1 ? stride * some.step : stride);
    offset += count > 0 ? some.begin * stride : 0;
  }
  return {{layout.dtype(), shape, strides, layout.conjugated()},
          offset * static_cast<std::int64_t>(size_of(layout.dtype()))};
}

Layout transposed(const Layout& layout, const Dims& axes) {
  Dims reversed;
  for (std::size_t axis = layout.rank(); axis-- > 0;)
    reversed.push_back(static_cast<std::int64_t>(axis));
  if (!axes.empty() && !std::ranges::is_permutation(axes, reversed)) {
    fail(ErrorKind::shape, "the axes ", to_text(axes), " are no order of the ",
         counted(layout.rank(), "axis", "axes"), " of a tensor of shape ", to_text(layout.shape()));
  }
  Dims shape;
  Dims strides;
  for (const std::int64_t axis : axes.empty() ? reversed : axes) {
    shape.push_back(layout.shape()[axis]);
    strides.push_back(layout.strides()[axis]);
  }
  return {layout.dtype(), shape, strides, layout.conjugated()};
}

Layout reshaped(const Layout& layout, const Dims& shape) {
  const Layout dense(layout.dtype(), shape);
  if (dense.size() != layout.size()) {
    fail(ErrorKind::shape, "the shape ", to_text(shape), " has ", dense.size(),
         " elements, but the tensor has ", layout.size());
  }
  Dims strides = dense.strides();
  // Old axes that go on from each other make a run, from which the new axes are cut.
  std::size_t next = layout.rank();
  std::int64_t run = 1;
  std::int64_t stride = 0;
  for (std::size_t axis = shape.size(); layout.size() > 0 && axis-- > 0;) {
    while (run % shape[axis] != 0) {
      const std::int64_t size = layout.shape()[--next];
      if (size == 1) continue;
      if (run == 1) stride = layout.strides()[next];
      if (layout.strides()[next] != stride * run) {
        fail(ErrorKind::shape, to_text(layout), " cannot be viewed with the shape ", to_text(shape),
             "; reshape its copy() instead");
      }
      run *= size;
    }
    strides[axis] = stride;
    stride *= shape[axis];
    run /= shape[axis];
  }
  return {layout.dtype(), shape, strides, layout.conjugated()};
}

}  // namespace einloom::detail
