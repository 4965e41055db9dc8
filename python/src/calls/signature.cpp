#include "calls/signature.hpp"

namespace einloom::python {
namespace {

/// A list may hold itself.
constexpr int max_depth = 5;

bool is_plain(PyArray_Descr* descr) {
  const int number = descr->type_num;
  return (number <= NPY_CDOUBLE || number == NPY_HALF) && number != NPY_LONGDOUBLE &&
         PyDataType_ISNOTSWAPPED(descr) && PyDataType_METADATA(descr) == nullptr;
}

}  // namespace

bool Signature::read(PyObject* value, int depth) {
  if (PyArray_CheckExact(value) && read_array(as_array(value))) return true;
  key_.add(reinterpret_cast<std::uintptr_t>(Py_TYPE(value)));
  if ((PyTuple_CheckExact(value) || PyList_CheckExact(value)) && depth < max_depth) {
    const bool is_tuple = PyTuple_CheckExact(value);
    key_.add(Py_SIZE(value));
    for (Py_ssize_t index = 0; index < Py_SIZE(value); ++index) {
      if (!read((is_tuple ? PyTuple_GetItem : PyList_GetItem)(value, index), depth + 1))
        return false;
    }
    return true;
  }
  if (read_leaf(value)) return true;
  obstacle_ = value;
  return false;
}

bool Signature::read_array(PyArrayObject* array) {
  if (!PyArray_ISALIGNED(array) || !is_plain(PyArray_DESCR(array))) return false;
  const std::int64_t rank = PyArray_NDIM(array);
  // Odd, unlike the address of a type.
  key_.add(rank << 16 | PyArray_TYPE(array) << 2 | (PyArray_ISWRITEABLE(array) ? 3 : 1));
  for (int axis = 0; axis < rank; ++axis) {
    key_.add(PyArray_DIM(array, axis));
    key_.add(PyArray_STRIDE(array, axis));
  }
  arrays_.push_back(array);
  return true;
}

/// Only types that are never freed, since they count by their addresses.
bool Signature::read_leaf(PyObject* value) {
  if (PyUnicode_CheckExact(value)) {
    Py_ssize_t size = 0;
    const char* text = PyUnicode_AsUTF8AndSize(value, &size);
    if (text == nullptr) return PyErr_Clear(), false;
    key_.add(std::string_view(text, static_cast<std::size_t>(size)));
  } else if (PyLong_CheckExact(value) || PyBool_Check(value) ||
             Py_IS_TYPE(value, &PyLongArrType_Type)) {
    int overflow = 0;
    key_.add(PyLong_AsLongLongAndOverflow(value, &overflow));
    return overflow == 0;
  } else if (PyFloat_CheckExact(value) || Py_IS_TYPE(value, &PyDoubleArrType_Type)) {
    key_.add(PyFloat_AsDouble(value));
  } else if (PyComplex_CheckExact(value)) {
    key_.add(PyComplex_RealAsDouble(value));
    key_.add(PyComplex_ImagAsDouble(value));
  } else if (PyArray_DescrCheck(value)) {
    return is_plain(as_descr(value));
  } else if (PyType_Check(value)) {
    key_.add(reinterpret_cast<std::uintptr_t>(value));
    return !PyType_HasFeature(reinterpret_cast<PyTypeObject*>(value), Py_TPFLAGS_HEAPTYPE);
  } else {
    return value == Py_None || value == Py_Ellipsis;
  }
  return true;
}

}  // namespace einloom::python
