#include "einloom/tensor.hpp"

#include <cstring>

#include "core/dtypes.hpp"
#include "core/geometry.hpp"
#include "core/memory.hpp"
#include "core/text.hpp"

namespace einloom {
namespace detail {

void refuse_dtype(DType actual, DType requested) {
  fail(ErrorKind::dtype, "the tensor holds ", name_of(actual), ", not ", name_of(requested),
       "; read it as that type, or assign it to a tensor of the other");
}

void refuse_indices(const Layout& layout, const Dims& indices) {
  if (indices.size() != layout.rank()) {
    fail(ErrorKind::shape, "a tensor of shape ", to_text(layout.shape()), " takes ",
         counted(layout.rank(), "index", "indices"), ", not ", indices.size());
  }
  fail(ErrorKind::index, "a tensor of shape ", to_text(layout.shape()), " has no element ",
       to_text(indices));
}

void require_one_element(const Layout& layout) {
  if (layout.size() == 1) return;
  fail(ErrorKind::shape, "item() needs a tensor with one element, but this has the shape ",
       to_text(layout.shape()));
}

void require_unconjugated(const Layout& layout) {
  if (!layout.conjugated()) return;
  fail(ErrorKind::output,
       "a conjugated tensor has no element to refer to; read it through a View, or write to its "
       "conj()");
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

Tensor::Tensor(const Layout& layout) : Shaped(layout) {
  const detail::Extent extent = detail::extent_of(this->layout());
  memory_ = detail::allocate(static_cast<std::size_t>(extent.end - extent.begin));
  data_ = static_cast<std::byte*>(memory_.get()) - extent.begin;
}

Tensor Tensor::zeros(DType dtype, const Dims& shape) {
  Tensor made(dtype, shape);
  if (made.size() > 0)
    std::memset(made.data(), 0, static_cast<std::size_t>(made.size()) * size_of(dtype));
  return made;
}

}  // namespace einloom
