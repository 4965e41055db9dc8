#pragma once

// The one decision on whether an array is einloom's to read, or its own library gets the call.

#include <cstdint>

#include "api.hpp"

namespace einloom::python {

/// A call goes to the greatest among those of its operands and `out`.
enum class Library : std::uint8_t {
  einloom,  ///< Whatever `numpy.einsum` would convert to a plain array, except a tensor.
  torch,
  numpy,  ///< Which finds the array's own library through `__array_function__`.
  scipy,  ///< A sparse array or matrix, for which the call becomes a program.
};

Library library_of_other(nb::handle value);

inline Library library_of(nb::handle value) {
  return PyArray_CheckExact(value.ptr()) ? Library::einloom : library_of_other(value);
}

/// Adds `_library_of`, for the entry points that are written in Python.
void define_library(nb::module_& module);

}  // namespace einloom::python
