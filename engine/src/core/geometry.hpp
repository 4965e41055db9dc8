#pragma once

#include <cstddef>
#include <cstdint>

#include "einloom/layout.hpp"
#include "einloom/tensor.hpp"

namespace einloom::detail {

inline constexpr std::size_t max_rank = 64;

/// Bytes relative to the first element: `begin` <= 0, and `end` is one past the last byte.
struct Extent {
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

Extent extent_of(const Layout& layout);

Layout column_major(DType dtype, const Dims& shape);

bool is_row_major(const Layout& layout);

/// True unless sorting the strides proves that all elements are distinct.
bool may_overlap_itself(const Layout& layout);

/// The first address of an extent, and the one past its last.
using AddressSpan = std::pair<std::uintptr_t, std::uintptr_t>;

inline AddressSpan span_of(const void* data, Extent extent) {
  const auto start = reinterpret_cast<std::uintptr_t>(data);
  return {start + extent.begin, start + extent.end};
}

/// Whether two extents, at these addresses, share a byte.
inline bool extents_meet(const void* first, Extent first_extent, const void* second,
                         Extent second_extent) {
  const auto distance = static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(second) -
                                                  reinterpret_cast<std::uintptr_t>(first));
  return first_extent.begin < first_extent.end && second_extent.begin < second_extent.end &&
         distance < first_extent.end - second_extent.begin &&
         distance > first_extent.begin - second_extent.end;
}

}  // namespace einloom::detail
