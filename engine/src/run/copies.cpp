#include "run/copies.hpp"

#include <cstring>
#include <utility>

#include "choose/per_axis.hpp"
#include "core/geometry.hpp"

namespace einloom::detail {

void* set_aside(const void* source, const Layout& layout, std::vector<Memory>& copies) {
  const Extent extent = extent_of(layout);
  const auto bytes = static_cast<std::size_t>(extent.end - extent.begin);
  // Of a view that is mostly gaps, only the pages with elements are ever touched.
  const bool sparse =
      bytes / 8 / size_of(layout.dtype()) > static_cast<std::size_t>(layout.size()) &&
      !may_overlap_itself(layout);
  copies.push_back(allocate(bytes, sparse ? Pages::small : Pages::by_size));
  std::byte* const copy = static_cast<std::byte*>(copies.back().get()) - extent.begin;
  if (sparse) {
    for_each_run_of_bytes(layout, copy, [&](std::byte* run, std::size_t count) {
      std::memcpy(run, static_cast<const std::byte*>(source) + (run - copy), count);
    });
  } else {
    std::memcpy(copy + extent.begin, static_cast<const std::byte*>(source) + extent.begin, bytes);
  }
  return copy;
}

void for_each_run_of_bytes(const Layout& layout, void* data,
                           const std::function<void(std::byte*, std::size_t)>& visit) {
  struct Loop {
    std::int64_t extent;
    std::int64_t stride;
    std::int64_t index = 0;
  };
  if (layout.size() == 0) return;
  const auto element_bytes = static_cast<std::int64_t>(size_of(layout.dtype()));
  PerAxis<Loop> loops;
  for (std::size_t axis = 0; axis < layout.rank(); ++axis) {
    if (layout.shape()[axis] > 1)
      loops.push_back({layout.shape()[axis], std::abs(layout.strides()[axis]) * element_bytes});
  }
  loops.sort_by([](const Loop& loop) { return loop.stride; });
  std::int64_t bytes = element_bytes;
  Loop* outer = loops.begin();
  for (; outer != loops.end() && outer->stride == bytes; ++outer) bytes *= outer->extent;
  for (std::byte* run = static_cast<std::byte*>(data) + extent_of(layout).begin;;) {
    visit(run, bytes);
    Loop* loop = outer;
    for (; loop != loops.end() && ++loop->index == loop->extent; ++loop)
      run -= (std::exchange(loop->index, 0) - 1) * loop->stride;
    if (loop == loops.end()) return;
    run += loop->stride;
  }
}

}  // namespace einloom::detail
