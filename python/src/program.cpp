#include "program.hpp"

#include "arrays.hpp"
#include "block_tensors/calls.hpp"
#include "calls/arguments.hpp"
#include "calls/casting.hpp"
#include "evaluate.hpp"
#include "gil.hpp"
#include "library.hpp"
#include "results.hpp"

namespace einloom::python {
namespace {

std::string read_name(nb::handle name) {
  if (!PyUnicode_Check(name.ptr()))
    raise(PyExc_TypeError, "a name must be a str, not ", nb::repr(name).c_str());
  return std::string(utf8_of(name));
}

nb::tuple tuple_of(const std::vector<std::string>& names) {
  nb::list all;
  for (const std::string& name : names) all.append(nb::str(name.c_str()));
  return nb::tuple(all);
}

using Named = std::map<std::string, nb::object>;

void add_entries(nb::handle mapping, std::string_view role, std::string_view example, Named& all) {
  if (!PyDict_Check(mapping.ptr()) && !nb::hasattr(mapping, "keys"))
    raise(PyExc_TypeError, role, " must be given by name, not as ",
          name_of_type(Py_TYPE(mapping.ptr())), "; write ", example);
  for (const nb::handle key : mapping) {
    if (!all.emplace(read_name(key), mapping[key]).second)
      raise(PyExc_TypeError, "'", read_name(key), "' is given twice");
  }
}

/// From the keywords, and from a mapping, which can hold a name such as "out".
Named read_named(const nb::args& mappings, const nb::kwargs& keywords) {
  Named all;
  for (const nb::handle mapping : mappings)
    add_entries(mapping, "a program's inputs", "name=array for each", all);
  add_entries(keywords, {}, {}, all);
  return all;
}

std::map<std::string, std::int64_t> read_sizes(nb::handle mapping) {
  if (mapping.is_none()) return {};
  if (!nb::hasattr(mapping, "keys")) {
    raise(PyExc_TypeError, "sizes must map labels to integers, as {'r': 2} does, but it is a ",
          name_of_type(Py_TYPE(mapping.ptr())));
  }
  std::map<std::string, std::int64_t> sizes;
  for (const nb::handle key : mapping.attr("keys")()) {
    if (!PyUnicode_Check(key.ptr()))
      raise(PyExc_TypeError, "a label in sizes must be a str, not ", nb::repr(key).c_str());
    const nb::object size = mapping[key];
    if (!PyIndex_Check(size.ptr()) || PyBool_Check(size.ptr())) {
      raise(PyExc_TypeError, "sizes gives '", utf8_of(key), "' the size ", nb::repr(size).c_str(),
            ", which is no integer");
    }
    sizes.emplace(utf8_of(key), read_integer(size));
  }
  return sizes;
}

/// `value` becomes the array that the view reads.
View view_of(const AnyProgram& program, const std::string& name, nb::object& value) {
  if (library_of(value) != Library::einloom) {
    raise(PyExc_TypeError, "the input '", name, "' is a ", name_of_type(Py_TYPE(value.ptr())),
          ", but a program takes NumPy arrays");
  }
  if (is_block_tensor(value))
    raise(PyExc_TypeError, "the block tensor '", name, "' cannot be bound; give it in each call");
  const nb::object original = value;
  value = to_array(value);
  // NumPy takes an empty list for floats.
  if (PyArray_SIZE(as_array(value)) == 0 && !nb::hasattr(original, "dtype") &&
      program.index_arrays().contains(name))
    value = value.attr("astype")("int64");
  const nb::object given = value;
  PyArrayObject* array = as_array(given);
  refuse_more_than_data("the input", name, original, PyArray_NDIM(array));
  const std::optional<DType> dtype = dtype_of(PyArray_DESCR(array));
  if (!dtype && PyLong_Check(original.ptr()))
    raise(PyExc_TypeError, "the input '", name, "' is an integer past 64 bits; give it as a float");
  if (!dtype) {
    raise(PyExc_TypeError, "the input '", name, "' has the dtype ", text_of(PyArray_DESCR(array)),
          ", which einloom lacks");
  }
  return is_addressable(array) ? View(PyArray_DATA(array), layout_of(array, *dtype))
                               : view_of_copy(array, *dtype, {}, value);
}

binding::ProgramPlans::WeakNames weak_names(const AnyProgram& program, const Named& given) {
  binding::ProgramPlans::WeakNames names;
  if (program.source().options.casting == binding::unchecked) return names;
  for (const auto& [name, value] : given) {
    if (is_python_number(value)) names.insert(name);
  }
  return names;
}

std::vector<nb::object> inputs_of(const AnyProgram& program, const Named& given) {
  for (const std::string& name : program.plans->inputs()) {
    if ((name == "out" || name == "threads") && !given.contains(name))
      raise(PyExc_ValueError, "the input '", name,
            "' has the name of an option, so give it in a mapping: {'", name, "': array}");
  }
  return binding::in_order(given, program.plans->inputs(), "input", program.source().parsed.get());
}

AnyProgram make_program(nb::handle text, nb::handle outputs, nb::handle dtype, nb::handle optimize,
                        nb::handle memory_limit, nb::handle casting, nb::handle semiring,
                        nb::handle strip_exponent, nb::handle search_seconds, nb::handle sizes) {
  if (!PyUnicode_Check(text.ptr()) && !PyBytes_Check(text.ptr()))
    raise(PyExc_TypeError, "a program is a str, not ", name_of_type(Py_TYPE(text.ptr())));
  if (!optimize.is_none() && !PyBool_Check(optimize.ptr()) && !PyUnicode_Check(optimize.ptr()))
    raise(PyExc_TypeError, "a program has many terms, so optimize must be a name and not a path");
  Settings settings;
  read_keyword("dtype", dtype, 0, settings);
  read_keyword("optimize", optimize, 0, settings);
  read_keyword("memory_limit", memory_limit, 0, settings);
  read_keyword("casting", casting, 0, settings);
  read_keyword("semiring", semiring, 0, settings);
  read_keyword("strip_exponent", strip_exponent, 0, settings);
  ProgramOptions options{.memory_limit = settings.options.memory_limit,
                         .search = settings.options.search,
                         .casting = settings.options.casting,
                         .semiring = settings.options.semiring,
                         .strip_exponent = settings.options.strip_exponent,
                         .sizes = read_sizes(sizes)};
  if (!search_seconds.is_none())
    options.search_seconds = static_cast<double>(nb::float_(search_seconds));
  if (!outputs.is_none()) options.outputs = read_names(outputs);
  if (!outputs.is_none() && options.outputs.empty()) raise(PyExc_ValueError, "outputs is empty");
  if (settings.dtype.is_valid()) options.compute_dtype = dtype_of(as_descr(settings.dtype));
  if (settings.dtype.is_valid() && !options.compute_dtype)
    raise(PyExc_TypeError, "a program cannot have the dtype ", text_of(settings.dtype.ptr()));
  auto plans = std::make_shared<const binding::ProgramPlans>(
      binding::ProgramSource(binding::parse_program(program_text(text), options.sizes), options));
  const nb::tuple names = tuple_of(plans->source().outputs);
  // A copy, since the caller may go on to change its mapping.
  nb::dict kept_sizes;
  for (const auto& [label, size] : options.sizes) kept_sizes[label.c_str()] = size;
  return {
      std::move(plans),
      nb::make_tuple(text, names, settings.dtype.is_valid() ? settings.dtype : nb::none(), optimize,
                     memory_limit, casting, semiring, strip_exponent, search_seconds, kept_sizes)};
}

/// As a pickle of version 1 means it.
AnyProgram unchecked_program(const AnyProgram& program) {
  binding::ProgramSource source = program.source();
  source.options.casting = binding::unchecked;
  constexpr int arguments_in_version_1 = 5;
  const nb::object arguments =
      owned(PyTuple_GetSlice(program.arguments.ptr(), 0, arguments_in_version_1));
  return {std::make_shared<const binding::ProgramPlans>(std::move(source)), nb::tuple(arguments)};
}

/// The arrays that a call writes, and those of the caller's that they stand in for.
struct Outs {
  std::vector<nb::object> given;
  std::vector<nb::object> written;
  std::vector<std::optional<MutableView>> views;

  Outs(nb::handle mapping, const std::vector<std::string>& names)
      : given(names.size()), written(names.size()), views(names.size()) {
    Named all;
    if (!mapping.is_none()) add_entries(mapping, "a program's out", "out={'name': array}", all);
    std::vector<std::string> asked;
    std::vector<MutableView> bytes;
    for (std::size_t index = 0; index < names.size() && !all.empty(); ++index) {
      const auto entry = all.extract(names[index]);
      if (!entry) continue;
      const std::string& name = asked.emplace_back(entry.key());
      const nb::object& out = entry.mapped();
      refuse_more_than_data("the out for", name, out, 0);
      written[index] = addressable_out(given[index] = out);
      PyArrayObject* array = as_array(written[index].is_valid() ? written[index] : out);
      const std::optional<DType> dtype = dtype_of(PyArray_DESCR(array));
      if (!dtype) {
        raise(PyExc_TypeError, "the out for '", name, "' has the dtype ",
              text_of(PyArray_DESCR(array)), ", which einloom lacks");
      }
      views[index].emplace(PyArray_DATA(array), layout_of(array, *dtype));
      bytes.emplace_back(PyArray_DATA(as_array(out)), byte_layout_of(as_array(out)));
    }
    if (!all.empty()) binding::refuse_extra("output", all.begin()->first, names);
    // The engine sees only the copies of those that it cannot address.
    if (!std::ranges::equal(given, written, &nb::handle::is)) binding::check_apart(asked, bytes);
  }

  /// Each goes with its exponent, if there are any.
  nb::tuple finish(std::span<const double> exponents) {
    auto results = nb::steal<nb::tuple>(owned(PyTuple_New(std::ssize(given))).release());
    for (std::size_t index = 0; index < given.size(); ++index) {
      const nb::object& out = given[index];
      if (out.is_valid() && !out.is(written[index]) &&
          PyArray_CopyInto(as_array(out), as_array(written[index])) < 0)
        throw nb::python_error();
      nb::object result = out.is_valid() ? out : as_returned(std::move(written[index]));
      if (!exponents.empty()) result = nb::make_tuple(result, exponents[index]);
      PyTuple_SetItem(results.ptr(), static_cast<Py_ssize_t>(index), result.release().ptr());
    }
    return results;
  }
};

nb::object named_results(const AnyProgram& program, const nb::tuple& results) {
  if (!program.results_type.is_valid()) {
    program.results_type = nb::module_::import_("einloom._results")
                               .attr("results_type")(tuple_of(program.source().outputs));
  }
  // As `tuple.__new__`, since a named tuple's own constructor is written in Python.
  static const auto new_tuple = reinterpret_cast<newfunc>(PyType_GetSlot(&PyTuple_Type, Py_tp_new));
  return owned(new_tuple(reinterpret_cast<PyTypeObject*>(program.results_type.ptr()),
                         nb::make_tuple(results).ptr(), nullptr));
}

nb::object call(const AnyProgram& program, const nb::args& mappings, nb::handle out,
                nb::handle threads, const nb::kwargs& keywords) {
  const binding::ProgramPlans& plans = *program.plans;
  Settings settings;
  read_keyword("threads", threads, 0, settings);
  const Named given = read_named(mappings, keywords);
  std::vector<nb::object> arrays = inputs_of(program, given);
  if (std::ranges::any_of(arrays, is_block_tensor)) {
    if (!out.is_none()) raise(PyExc_TypeError, "a program on block tensors takes no out");
    return named_results(program, run_on_blocks(program, std::move(arrays), settings.run));
  }
  std::vector<View> inputs;
  inputs.reserve(arrays.size());
  for (nb::object& array : arrays)
    inputs.push_back(view_of(program, plans.inputs()[inputs.size()], array));
  Outs outs(out, program.source().outputs);

  const binding::ProgramCall layouts =
      plans.call_of(inputs, outs.views, weak_names(program, given));
  const auto ready = program.ready(layouts, settings.run);
  binding::check_machine_memory(
      ready->plan(), std::ranges::all_of(outs.written, &nb::handle::is_valid), settings.run);
  std::vector<void*> results;
  for (nb::object& result : outs.written) {
    if (!result.is_valid()) result = new_result(ready->plan().results[results.size()]);
    results.push_back(PyArray_DATA(as_array(result)));
  }
  std::vector<double> exponents(program.source().options.strip_exponent ? results.size() : 0);
  if (!exponents.empty()) settings.run.exponent = exponents.data();
  program.run(layouts, *ready, inputs, results, !out.is_none(), settings.run);
  return named_results(program, outs.finish(exponents));
}

AnyProgram bind(const AnyProgram& program, const nb::args& mappings, const nb::kwargs& keywords) {
  Named arrays = read_named(mappings, keywords);
  const auto weak = weak_names(program, arrays);
  std::map<std::string, View> constants;
  for (auto& [name, array] : arrays) constants.emplace(name, view_of(program, name, array));
  AnyProgram bound = program;
  interruptibly({}, [&](const RunOptions&) { bound.plans = program.plans->bind(constants, weak); });
  return bound;
}

AnyProgram gradient(const AnyProgram& program, nb::handle output, nb::handle wrt) {
  return {program.plans->gradient({read_name(output), read_names(wrt)}), program.arguments};
}

nb::str explain(const AnyProgram& program, const nb::args& mappings, const nb::kwargs& keywords) {
  const binding::ProgramPlans& plans = *program.plans;
  const Named given = read_named(mappings, keywords);
  const std::vector<nb::object> inputs = inputs_of(program, given);
  if (std::ranges::any_of(inputs, is_block_tensor))
    return nb::str(explain_on_blocks(program, inputs).c_str());
  const std::vector<Layout> layouts =
      program.described(inputs, [&](const std::string& name, nb::object value) {
        return view_of(program, name, value).layout();
      });
  const binding::ProgramCall planned = plans.call_of(layouts, weak_names(program, given));
  std::string text;
  interruptibly({}, [&](const RunOptions& run) { text = plans.explain(planned, run); });
  return nb::str(text.c_str());
}

/// A constant's distinct elements as an array, and the shape that they broadcast to.
nb::tuple stored_form(const Tensor& constant) {
  nb::list whole;
  for (const std::int64_t size : constant.shape()) whole.append(size);
  const nb::object array = new_result(distinct_layout(constant));
  std::copy_n(static_cast<const char*>(constant.data()), PyArray_NBYTES(as_array(array)),
              PyArray_BYTES(as_array(array)));
  return nb::make_tuple(array, nb::tuple(whole));
}

nb::tuple reduce(const AnyProgram& program) {
  nb::list gradients;
  for (const auto& [output, wrt] : program.source().derivatives)
    gradients.append(nb::make_tuple(nb::str(output.c_str()), tuple_of(wrt)));
  nb::dict constants;
  for (std::size_t input = 0; input < program.source().inputs.size(); ++input) {
    const std::string& name = program.source().inputs[input];
    const auto& constant = program.plans->constants()[input];
    if (!constant) continue;
    const nb::tuple form = stored_form(*constant);
    constants[name.c_str()] =
        program.plans->weak_constants().contains(name) ? form[0].attr("item")() : nb::object(form);
  }
  // One that was read from version 1 keeps that version's meaning, and so is written in it.
  const int version = program.source().options.casting == binding::unchecked ? 1 : 3;
  return nb::make_tuple(nb::module_::import_("einloom._pickling").attr("restore_program"),
                        nb::make_tuple(version, program.arguments, gradients, constants));
}

/// The first few, since a program may have thousands.
std::string listed(const std::vector<std::string>& names) {
  constexpr std::size_t most_shown = 8;
  std::string text;
  for (std::size_t index = 0; index < std::min(names.size(), most_shown); ++index)
    text += binding::concat(index == 0 ? "" : ", ", names[index]);
  if (names.size() > most_shown)
    text += binding::concat(" and ", names.size() - most_shown, " more");
  return text;
}

nb::str repr_of(const AnyProgram& program) {
  std::vector<std::string> bound;
  for (std::size_t input = 0; input < program.source().inputs.size(); ++input) {
    if (program.plans->constants()[input]) bound.push_back(program.source().inputs[input]);
  }
  const std::string text =
      binding::concat("<einloom.Program (", listed(program.plans->inputs()), ") -> (",
                      listed(program.source().outputs), ")",
                      bound.empty() ? "" : binding::concat(" with ", listed(bound), " bound"), ">");
  return nb::str(text.c_str());
}

constexpr const char* program_doc =
    R"(Read statements such as `r[i,a] += 2 * t[k,c] * g[k,c,i,a]`, to be planned as one.

They may have functions and reductions, as in `y[i] = max[j](exp(x[i,j]))`, and shifts and index
arrays, as in `y[row[n]] += v[n] * x[2*n + 1]`.

outputs
    The names to return. By default, the assigned names whose last value is never read.
dtype
    What the inputs convert to. By default, all of them promoted.
optimize, search_seconds
    The search for the order of terms of more than eight tensors, and how long it takes.
memory_limit
    The most bytes to use for temporaries.
casting
    Which stores into `out` may lose the value.
semiring, strip_exponent
    As in `einsum`, for a program of sums and products.
sizes
    A size for each label that no axis gives one, such as the window of a pooling.)";

}  // namespace

std::string_view program_text(nb::handle text) {
  if (PyUnicode_Check(text.ptr())) return utf8_of(text);
  return std::string_view(PyBytes_AsString(text.ptr()), PyBytes_Size(text.ptr()));
}

std::vector<std::string> read_names(nb::handle names) {
  if (PyUnicode_Check(names.ptr())) return {read_name(names)};
  std::vector<std::string> all;
  for (const nb::handle name : names) all.push_back(read_name(name));
  return all;
}

Layout distinct_layout(const Tensor& constant) {
  Dims shape = constant.shape();
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (constant.strides()[axis] == 0 && constant.size() > 0) shape[axis] = 1;
  }
  return {constant.dtype(), shape};
}

std::set<std::string_view> AnyProgram::index_arrays() const {
  std::set<std::string_view> names;
  for (const int input : source().parsed->inputs) {
    if (const auto& read = source().parsed->values[input]; read.is_index) names.insert(read.name);
  }
  return names;
}

std::vector<Layout> AnyProgram::described(
    std::span<const nb::object> inputs,
    const std::function<Layout(const std::string&, nb::object)>& layout_of) const {
  const std::set<std::string_view> indices = index_arrays();
  const DType dtype = source().options.compute_dtype.value_or(DType::float64);
  std::vector<Layout> layouts;
  for (const nb::object& input : inputs) {
    const std::string& name = plans->inputs().at(layouts.size());
    layouts.push_back(PyTuple_Check(input.ptr())
                          ? Layout(indices.contains(name) ? DType::int64 : dtype, read_dims(input))
                          : layout_of(name, input));
  }
  return layouts;
}

std::shared_ptr<const binding::ReadyProgram> AnyProgram::ready(const binding::ProgramCall& call,
                                                               const RunOptions& options) const {
  std::shared_ptr<const binding::ReadyProgram> found = plans->find(call);
  if (!found)
    interruptibly(options, [&](const RunOptions& search) { found = plans->ready(call, search); });
  return found;
}

void AnyProgram::run(const binding::ProgramCall& call, const binding::ReadyProgram& program,
                     Operands inputs, std::span<void* const> results, bool has_out,
                     const RunOptions& options) const {
  const auto work = [&](const RunOptions& run_options) {
    plans->check_values(call, inputs, program.plan().compute_dtype);
    program.run(inputs, results, has_out, run_options);
  };
  if (program.plan().cycles < cycles_worth_releasing_gil) return work(options);
  interruptibly(options, work);
}

void define_program(nb::module_& module) {
  nb::class_<AnyProgram>(module, "Program", nb::is_final(),
                         "Statements planned as one, made by `program`. Threads may share it.")
      .def("__call__", call, nb::arg("<mappings>"), nb::arg("out") = nb::none(),
           nb::arg("threads") = nb::none(), nb::arg("<inputs>"),
           nb::sig("def __call__(self, named=None, /, *, out=None, threads=None, **inputs)"),
           "Run on inputs given by name, and return a named tuple in the order of `outputs`.\n\n"
           "The inputs are keywords, or the entries of the mapping `named`. `out` maps outputs to "
           "the arrays to write them to, and `threads` is the most threads to use.")
      .def_prop_ro(
          "inputs", [](const AnyProgram& program) { return tuple_of(program.plans->inputs()); },
          "The names that a call needs, in the order they are first read.")
      .def_prop_ro(
          "outputs", [](const AnyProgram& program) { return tuple_of(program.source().outputs); },
          "The names of what a call returns.")
      .def("bind", bind, nb::arg("<mappings>"), nb::arg("<constants>"),
           nb::sig("def bind(self, named=None, /, **constants)"),
           "A program in which these inputs are constants. It keeps copies of them.")
      .def("gradient", gradient, nb::arg("output"), nb::arg("wrt"),
           "The program with an output d_NAME for each name in `wrt`. Unless `output` is a "
           "scalar, it has one more input, d_OUTPUT.")
      .def("explain", explain, nb::arg("<mappings>"), nb::arg("<inputs>"),
           nb::sig("def explain(self, named=None, /, **inputs)"),
           "The plan in words, for inputs given as arrays or as shapes in tuples.")
      .def("__repr__", repr_of)
      .def("__reduce__", reduce)
      .def_static("__class_getitem__", [](nb::handle result) {
        return owned(Py_GenericAlias(nb::type<AnyProgram>().ptr(), result.ptr()));
      });

  module.def("program", make_program, nb::arg("text"), nb::arg("outputs") = nb::none(),
             nb::arg("dtype") = nb::none(), nb::arg("optimize").none() = "auto",
             nb::arg("memory_limit") = nb::none(), nb::arg("casting") = "safe",
             nb::arg("semiring") = "sum_product", nb::arg("strip_exponent") = false,
             nb::arg("search_seconds") = nb::none(), nb::arg("sizes") = nb::none(), program_doc);
  module.def("_unchecked_program", unchecked_program);
}

}  // namespace einloom::python
