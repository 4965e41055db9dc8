#include "structure.hpp"

#include <optional>

#include "arrays.hpp"
#include "calls/arguments.hpp"
#include "gil.hpp"
#include "result_order.hpp"

namespace einloom::python {
namespace {

template <class Range>
nb::tuple tuple_of(const Range& values) {
  nb::list items;
  for (const auto& value : values) items.append(value);
  return nb::tuple(items);
}

std::vector<Layout> layouts_with(DType dtype, std::span<const nb::object> shapes) {
  std::vector<Layout> layouts;
  layouts.reserve(shapes.size());
  for (const nb::object& shape : shapes) layouts.emplace_back(dtype, read_dims(shape));
  return layouts;
}

nb::tuple bind(const nb::tuple& arguments, const nb::callable& shape_of) {
  const auto [equation, operands] = read_positionals(arguments);
  std::vector<nb::object> shapes;
  shapes.reserve(operands.size());
  for (const nb::object& operand : operands) shapes.push_back(shape_of(operand));
  const binding::BoundLabels problem =
      binding::bind_labels(equation, layouts_with(DType::uint8, shapes));
  nb::list inputs;
  for (const std::vector<int>& labels : problem.inputs) inputs.append(tuple_of(labels));
  return nb::make_tuple(tuple_of(operands), inputs, tuple_of(problem.output),
                        tuple_of(problem.sizes));
}

nb::tuple terms(const nb::tuple& arguments) {
  nb::list inputs;
  for (const std::vector<std::string>& term :
       binding::words_of(read_positionals(arguments).equation)) {
    nb::list words;
    for (const std::string& word : term) words.append(word.c_str());
    inputs.append(words);
  }
  const nb::object output = inputs.attr("pop")();
  return nb::make_tuple(inputs, output);
}

nb::tuple axis_order(const nb::tuple& arguments) {
  const auto [equation, operands] = read_positionals(arguments);
  std::vector<Layout> layouts;
  std::vector<Dims> strides;
  for (const nb::object& operand : operands) {
    layouts.emplace_back(DType::uint8, read_dims(operand.attr("shape")));
    strides.push_back(read_dims(operand.attr("strides")));
  }
  return tuple_of(numpy_axis_order(equation, layouts, strides));
}

nb::tuple main_slices(const nb::tuple& arguments, nb::handle dtype, nb::handle path,
                      nb::handle memory_limit) {
  const Positionals call = read_positionals(arguments);
  Settings settings;
  read_keyword("dtype", dtype, call.operands.size(), settings);
  read_keyword("optimize", path, call.operands.size(), settings);
  read_keyword("memory_limit", memory_limit, call.operands.size(), settings);
  std::vector<Layout> layouts =
      layouts_with(dtype_of(as_descr(settings.dtype)).value_or(DType::float64), call.operands);
  std::optional<Plan> plan;
  without_gil([&](const std::function<bool()>& may_go_on) {
    plan = binding::new_plan(
        call.equation, std::move(layouts), settings.options,
        {.threads = 1, .progress = [&](double /*share*/) { return may_go_on(); }});
  });

  const binding::MainSlices main = binding::main_slices(*plan);
  nb::list slices;
  for (const auto& [label, chunk] : main.slices) slices.append(nb::make_tuple(label, chunk));
  return nb::make_tuple(slices, main.cycles, binding::facts_of(*plan).cycles - main.cycles);
}

}  // namespace

void define_structure(nb::module_& module) {
  module.def("_bind", bind,
             "A call's operands, the labels of their axes and of the result's, and the labels' "
             "sizes.");
  module.def("_terms", terms,
             "The words of a call's inputs and of its output, even an implicit one, with '...'.");
  module.def("_numpy_axis_order", axis_order,
             "The axes of plain numpy.einsum's result, outermost first, for operands that have a "
             "shape and strides.");
  module.def("_main_slices", main_slices,
             "The label and chunk of each slice of a plan's costliest wave, that wave's cycles, "
             "and the cycles of the rest.");
}

}  // namespace einloom::python
