#include "views.hpp"

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

namespace einloom::python {
namespace {

/// The result's axis for each of the operand's. Nothing if one is summed.
using Destinations = std::optional<std::vector<int>>;

Destinations find_destinations(const Equation& equation, PyArrayObject* array) {
  const std::span shape(PyArray_DIMS(array), static_cast<std::size_t>(PyArray_NDIM(array)));
  const Layout layout(DType::uint8, shape);
  const binding::BoundLabels problem = binding::bind_labels(equation, {&layout, 1});
  std::vector<int> destinations;
  for (const int label : problem.inputs[0]) {
    const auto place = std::ranges::find(problem.output, label);
    if (place == problem.output.end()) return std::nullopt;
    destinations.push_back(static_cast<int>(place - problem.output.begin()));
  }
  return destinations;
}

Destinations cached_destinations(const Equation& equation, PyArrayObject* array) {
  const detail::Spelling& spelling = spelling_of(equation);
  binding::CacheKey key(binding::Cached::binding_view);
  key.add_all(std::string_view(spelling.text), spelling.notation, PyArray_NDIM(array));
  if (const auto found = binding::plan_cache().find<Destinations>(key)) return *found;
  const auto found = std::make_shared<const Destinations>(find_destinations(equation, array));
  binding::plan_cache().insert(key, found, sizeof(int) * binding::max_rank);
  return *found;
}

}  // namespace

nb::object view_for(const Equation& equation, PyArrayObject* array) {
  const Destinations& destinations = cached_destinations(equation, array);
  if (!destinations) return {};

  npy_intp shape[binding::max_rank];
  npy_intp strides[binding::max_rank];
  std::fill_n(shape, PyArray_NDIM(array), -1);
  std::fill_n(strides, PyArray_NDIM(array), 0);
  int rank = 0;
  for (int axis = 0; axis < PyArray_NDIM(array); ++axis) {
    const int place = (*destinations)[axis];
    const npy_intp size = PyArray_DIM(array, axis);
    if (shape[place] < 0) {
      ++rank;
    } else if (shape[place] != size) {
      return {};
    }
    shape[place] = size;
    // The strides of size-1 axes can be anything, so their sum may wrap.
    __builtin_add_overflow(strides[place], PyArray_STRIDE(array, axis), &strides[place]);
  }

  // A subclass is dropped, as NumPy drops it: its own state, such as a mask, would not move.
  nb::object view = owned(PyArray_NewFromDescr(
      &PyArray_Type, new_reference(PyArray_DESCR(array)), rank, shape, strides, PyArray_DATA(array),
      PyArray_FLAGS(array) & NPY_ARRAY_WRITEABLE, nullptr));
  if (PyArray_SetBaseObject(as_array(view), Py_NewRef(reinterpret_cast<PyObject*>(array))) < 0)
    throw nb::python_error();
  return view;
}

}  // namespace einloom::python
