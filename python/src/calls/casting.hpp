#pragma once

// What a Python value would lose on its way into the engine.

#include "api.hpp"

namespace einloom::python {

/// A bool, int, float or complex, which unlike NumPy's scalars has no dtype.
bool is_python_number(nb::handle value);

/// Raises if a program's array has a mask or units, or if any has that it lists, `depth` levels
/// down.
void refuse_more_than_data(std::string_view role, std::string_view name, nb::handle value,
                           int depth);

/// Raises unless `casting` lets the operand at `index` convert to the compute dtype.
void check_operand_cast(std::size_t index, PyArray_Descr* from, DType to, NPY_CASTING casting);

/// Adds `_check_store`, `_check_scale` and `_refuse_cast`, for the calls that other libraries
/// compute.
void define_casting(nb::module_& module);

}  // namespace einloom::python
