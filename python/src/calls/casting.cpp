#include "calls/casting.hpp"

#include <nanobind/stl/string.h>

#include "arrays.hpp"
#include "calls/arguments.hpp"

namespace einloom::python {
namespace {

/// A table answers to the names of its columns, so of other objects only the class counts. Its
/// method `mask` is none.
bool has_property(nb::handle value, const char* name) {
  if (!PyArray_Check(value.ptr()) && !nb::hasattr(value.type(), name)) return false;
  const nb::object property = nb::getattr(value, name, nb::none());
  return !property.is_none() && !nb::hasattr(property, "__func__");
}

/// These take dtypes by name, and pass those that the engine lacks.
void check_store(const nb::str& result, const nb::str& out, nb::handle casting) {
  Settings settings;
  read_keyword("casting", casting, 0, settings);
  const std::optional<DType> from = binding::dtype_named(result.c_str());
  const std::optional<DType> to = binding::dtype_named(out.c_str());
  if (from && to) binding::check_store("out", *from, *to, settings.options.casting);
}

void check_scale(const nb::str& name, nb::handle value, const nb::str& dtype) {
  const std::optional<DType> known = binding::dtype_named(dtype.c_str());
  if (!known) return;
  Settings settings;
  read_keyword("alpha", value, 0, settings);
  binding::check_number(name.c_str(), value_of(settings.run.alpha), *known);
}

[[noreturn]] void refuse_cast(std::size_t index, const std::string& from, const std::string& to,
                              const std::string& rule, bool is_same_kind) {
  raise(PyExc_TypeError, "operand ", index, " cannot be cast from ", from, " to ", to,
        " according to the rule '", rule, "'; pass casting='",
        is_same_kind ? "same_kind" : "unsafe", "' to convert it, or ask for its own dtype");
}

}  // namespace

bool is_python_number(nb::handle value) {
  PyObject* object = value.ptr();
  return !PyArray_Check(object) && !PyArray_IsScalar(object, Generic) &&
         (PyLong_Check(object) || PyFloat_Check(object) || PyComplex_Check(object));
}

void refuse_more_than_data(std::string_view role, std::string_view name, nb::handle value,
                           int depth) {
  PyObject* object = value.ptr();
  if (PyArray_CheckExact(object) || PyFloat_CheckExact(object) || PyLong_CheckExact(object) ||
      PyComplex_CheckExact(object) || PyArray_CheckAnyScalarExact(object))
    return;
  if (PyList_Check(object) || PyTuple_Check(object)) {
    if (depth == 0) return;
    for (const nb::handle item : value) refuse_more_than_data(role, name, item, depth - 1);
    return;
  }
  const bool is_masked = has_property(value, "mask");
  if (!is_masked && !has_property(value, "units") && !has_property(value, "unit")) return;
  raise(PyExc_TypeError, role, " '", name, "' has ", is_masked ? "a mask" : "units",
        ", which a program would ignore; give a plain array in place of the ",
        name_of_type(Py_TYPE(object)));
}

void check_operand_cast(std::size_t index, PyArray_Descr* from, DType to, NPY_CASTING casting) {
  if (from == descr_of(to) || PyArray_CanCastTypeTo(from, descr_of(to), casting) != 0) return;
  const bool is_same_kind = PyArray_CanCastTypeTo(from, descr_of(to), NPY_SAME_KIND_CASTING) != 0;
  refuse_cast(index, text_of(from), std::string(name_of(to)), rule_name(casting), is_same_kind);
}

void define_casting(nb::module_& module) {
  module.def("_check_store", check_store);
  module.def("_check_scale", check_scale);
  module.def("_refuse_cast", refuse_cast);
}

}  // namespace einloom::python
