#include "named.hpp"

#include "arguments.hpp"
#include "core/parser.hpp"
#include "core/problem.hpp"

namespace einloom::python {
namespace {

/// Set on import, and never released.
nb::handle named_type;

nb::list words_of(const detail::Term& term, const std::vector<std::string>& names) {
  nb::list words;
  for (std::size_t index = 0; index <= term.labels.size(); ++index) {
    if (term.ellipsis == index) words.append("...");
    if (index < term.labels.size()) words.append(names[term.labels[index]].c_str());
  }
  return words;
}

nb::tuple named_terms(nb::handle equation) {
  const detail::ParsedEquation parsed = detail::parse(read_named(equation));
  nb::list inputs;
  for (const detail::Term& term : parsed.inputs) inputs.append(words_of(term, parsed.names));
  return nb::make_tuple(inputs, words_of(parsed.output, parsed.names));
}

void check_named_shapes(nb::handle equation, nb::handle shapes) {
  std::vector<Layout> layouts;
  for (const nb::handle shape : shapes) layouts.emplace_back(DType::uint8, read_dims(shape));
  detail::bind_problem(read_named(equation), layouts, {});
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
  module.def("named_terms", named_terms,
             "The words of each input and of the output, even an implicit one, with '...'.");
  module.def("check_named_shapes", check_named_shapes, "Raise unless the shapes fit the equation.");
}

}  // namespace einloom::python
