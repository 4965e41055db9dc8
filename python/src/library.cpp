#include "library.hpp"

#include <algorithm>

#include "block_tensors/tensor.hpp"

namespace einloom::python {
namespace {

bool overrides_numpy(nb::handle value) {
  const nb::object plain = nb::handle(&PyArray_Type).attr("__array_function__");
  return !nb::getattr(value.type(), "__array_function__", plain).is(plain);
}

/// A program that has not imported PyTorch has no tensors.
bool is_tensor(nb::handle value) {
  const nb::handle torch = PyDict_GetItemString(PyImport_GetModuleDict(), "torch");
  if (!torch.is_valid()) return false;
  const nb::object type = nb::getattr(torch, "Tensor", nb::none());
  return PyType_Check(type.ptr()) &&
         PyObject_TypeCheck(value.ptr(), reinterpret_cast<PyTypeObject*>(type.ptr())) != 0;
}

/// Nor has one that has not imported scipy.sparse any of its arrays.
bool is_sparse(nb::handle value) {
  if (PyArray_Check(value.ptr())) return false;
  const nb::handle sparse = PyDict_GetItemString(PyImport_GetModuleDict(), "scipy.sparse");
  if (!sparse.is_valid()) return false;
  const nb::object test = nb::getattr(sparse, "issparse", nb::none());
  return !test.is_none() && test(value).is(Py_True);
}

nb::object library_name(const nb::args& values) {
  Library library = Library::einloom;
  for (const nb::handle value : values) library = std::max(library, library_of(value));
  if (library == Library::einloom) return nb::none();
  if (library == Library::scipy) return nb::str("scipy");
  return nb::str(library == Library::torch ? "torch" : "numpy");
}

}  // namespace

Library library_of_other(nb::handle value) {
  PyObject* object = value.ptr();
  if (PyFloat_CheckExact(object) || PyLong_CheckExact(object) || PyList_CheckExact(object) ||
      value.is_none() || PyArray_CheckAnyScalarExact(object) || is_block_tensor(value)) {
    return Library::einloom;
  }
  if (is_sparse(value)) return Library::scipy;
  if (overrides_numpy(value)) return Library::numpy;
  return is_tensor(value) ? Library::torch : Library::einloom;
}

void define_library(nb::module_& module) {
  module.def("_library_of", library_name,
             "Who gets a call on these arrays: 'numpy', 'torch', 'scipy', or None if einloom reads "
             "them.");
}

}  // namespace einloom::python
