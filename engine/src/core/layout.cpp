#include "einloom/layout.hpp"

#include <utility>

#include "core/dtypes.hpp"
#include "core/geometry.hpp"
#include "core/text.hpp"

namespace einloom {
namespace {

using detail::fail;
using detail::to_text;

// Half the range of int64, so the difference of two byte offsets cannot overflow.
constexpr std::int64_t max_bytes = std::int64_t{1} << 62;

std::int64_t checked_size(DType dtype, const Dims& shape) {
  if (shape.size() > detail::max_rank) {
    fail(ErrorKind::limit, "rank ", shape.size(), " is past the limit of ", detail::max_rank);
  }
  // Sizes of 0 count as 1 here, so that the strides of an empty tensor cannot overflow either.
  auto bytes = static_cast<std::int64_t>(size_of(dtype));
  std::int64_t size = 1;
  for (const std::int64_t extent : shape) {
    if (extent < 0) fail(ErrorKind::shape, "shape ", to_text(shape), " has a negative size");
    if (__builtin_mul_overflow(bytes, std::max<std::int64_t>(extent, 1), &bytes) ||
        bytes > max_bytes) {
      fail(ErrorKind::limit, "the size of a ", name_of(dtype), " tensor of shape ", to_text(shape),
           " overflows the limit of 2^62 bytes");
    }
    size *= extent;
  }
  return size;
}

void check_reach(const Layout& layout) {
  double reach = 0;
  for (std::size_t axis = 0; axis < layout.rank(); ++axis) {
    reach += static_cast<double>(layout.shape()[axis] - 1) *
             std::abs(static_cast<double>(layout.strides()[axis]));
  }
  if (reach * static_cast<double>(size_of(layout.dtype())) >= static_cast<double>(max_bytes)) {
    fail(ErrorKind::limit, "the extent of ", to_text(layout), " overflows the limit of 2^62 bytes");
  }
}

}  // namespace

void Layout::lay_out_with_care() {
  size_ = checked_size(dtype_, shape_);
  std::int64_t stride = 1;
  for (std::size_t axis = rank(); axis-- > 0;) {
    strides_[axis] = stride;
    stride *= std::max<std::int64_t>(shape_[axis], 1);
  }
}

Layout::Layout(DType dtype, Dims shape, Dims strides, bool conjugated)
    : shape_(std::move(shape)),
      strides_(std::move(strides)),
      size_(checked_size(dtype, shape_)),
      dtype_(dtype),
      conjugated_(conjugated && detail::is_complex(dtype)) {
  if (strides_.size() != shape_.size()) {
    fail(ErrorKind::shape, "shape ", to_text(shape_), " needs one stride an axis, but strides are ",
         to_text(strides_));
  }
  if (size_ > 0) check_reach(*this);
}

}  // namespace einloom
