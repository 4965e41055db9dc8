#include "einloom/tensor.hpp"

#include "core/dtypes.hpp"
#include "core/geometry.hpp"
#include "core/memory.hpp"
#include "core/text.hpp"

namespace einloom {
namespace detail {

void require_dtype(DType actual, DType requested) {
  if (actual != requested) {
    fail(ErrorKind::dtype, "the tensor holds ", name_of(actual), ", not ", name_of(requested));
  }
}

void require_addressable(const void* data, const Layout& layout) {
  if (layout.size() == 0) return;
  if (data == nullptr) fail(ErrorKind::argument, "a view of ", to_text(layout), " has null data");
  const std::size_t alignment = size_of(layout.dtype()) >> (is_complex(layout.dtype()) ? 1 : 0);
  if ((reinterpret_cast<std::uintptr_t>(data) & (alignment - 1)) != 0) {
    fail(ErrorKind::argument, name_of(layout.dtype()), " data must be aligned to ", alignment,
         " bytes");
  }
}

}  // namespace detail

Tensor::Tensor(Layout layout) : Shaped(std::move(layout)) {
  const detail::Extent extent = detail::extent_of(this->layout());
  memory_ = detail::allocate(static_cast<std::size_t>(extent.end - extent.begin));
  data_ = static_cast<std::byte*>(memory_.get()) - extent.begin;
}

}  // namespace einloom
