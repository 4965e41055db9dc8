#include "results.hpp"

#include <algorithm>
#include <cstring>

#include "arrays.hpp"
#include "hosts/array_cache.hpp"

namespace einloom::python {
namespace {

/// Below this, changing NumPy's allocator costs more than whole cache lines save.
constexpr std::int64_t bytes_worth_aligning = std::int64_t{256} << 10;

/// A block's size lies ahead of its data, since NumPy does not pass it when it resizes an array.
constexpr std::size_t header_bytes = binding::memory_alignment;

std::byte* header_of(void* data) { return static_cast<std::byte*>(data) - header_bytes; }

void* allocate(void* /*context*/, std::size_t bytes) noexcept {
  try {
    auto* header = static_cast<std::byte*>(binding::allocate(header_bytes + bytes));
    std::memcpy(header, &bytes, sizeof bytes);
    return header + header_bytes;
  } catch (const std::exception&) {
    return nullptr;
  }
}

void* allocate_zeros(void* context, std::size_t count, std::size_t size) noexcept {
  void* data = allocate(context, count * size);
  return data != nullptr ? std::memset(data, 0, count * size) : nullptr;
}

void release(void* /*context*/, void* data, std::size_t /*bytes*/) noexcept {
  if (data != nullptr) binding::release(header_of(data));
}

void* reallocate(void* context, void* data, std::size_t bytes) noexcept {
  void* moved = allocate(context, bytes);
  if (moved == nullptr || data == nullptr) return moved;
  std::size_t old_bytes = 0;
  std::memcpy(&old_bytes, header_of(data), sizeof old_bytes);
  std::memcpy(moved, data, std::min(bytes, old_bytes));
  release(context, data, old_bytes);
  return moved;
}

PyObject* engine_handler() {
  static PyDataMem_Handler handler{
      "einloom", 1, {nullptr, allocate, allocate_zeros, reallocate, release}};
  static PyObject* capsule = nullptr;
  if (capsule == nullptr) {
    capsule = owned(PyCapsule_New(&handler, "mem_handler", nullptr)).release().ptr();
  }
  return capsule;
}

nb::object new_array(const Layout& layout) {
  PyArray_Descr* descr = descr_of(layout.dtype());
  npy_intp shape[binding::max_rank];
  npy_intp strides[binding::max_rank];
  for (std::size_t axis = 0; axis < layout.rank(); ++axis) {
    shape[axis] = layout.shape()[axis];
    strides[axis] = layout.strides()[axis] * PyDataType_ELSIZE(descr);
  }
  return owned(PyArray_NewFromDescr(&PyArray_Type, new_reference(descr),
                                    static_cast<int>(layout.rank()), shape, strides, nullptr, 0,
                                    nullptr));
}

}  // namespace

nb::object new_result(const Layout& layout) {
  const auto bytes = layout.size() * static_cast<std::int64_t>(size_of(layout.dtype()));
  // An allocator that the program chose, for pinned or shared memory say, is left in charge.
  if (bytes < bytes_worth_aligning || !is_default_allocator(owned(PyDataMem_GetHandler()))) {
    return new_array(layout);
  }
  struct Restore {
    nb::object previous;
    ~Restore() { Py_XDECREF(PyDataMem_SetHandler(previous.ptr())); }
  } const restore{owned(PyDataMem_SetHandler(engine_handler()))};
  return new_array(layout);
}

nb::object as_returned(nb::object array) {
  if (PyArray_NDIM(as_array(array)) > 0) return array;
  return owned(PyArray_Return(as_array(array.release())));
}

}  // namespace einloom::python
