#include "calls/named.hpp"

#include "calls/arguments.hpp"

namespace einloom::python {
namespace {

/// Set on import, and never released.
nb::handle named_type;

void check_named_shapes(nb::handle equation, nb::handle shapes) {
  std::vector<Layout> layouts;
  for (const nb::handle shape : shapes) layouts.emplace_back(DType::uint8, read_dims(shape));
  binding::bind_labels(read_named(equation), layouts);
}

}  // namespace

bool is_named(nb::handle value) {
  return PyObject_TypeCheck(value.ptr(), reinterpret_cast<PyTypeObject*>(named_type.ptr())) != 0;
}

Equation read_named(nb::handle value) {
  const nb::object text = value.attr("text");
  return named(utf8_of(text));
}

void define_named(nb::module_& module) {
  named_type = nb::getattr(nb::module_::import_("einloom._named"), "named").release();
  module.def("check_named_shapes", check_named_shapes, "Raise unless the shapes fit the equation.");
}

}  // namespace einloom::python
