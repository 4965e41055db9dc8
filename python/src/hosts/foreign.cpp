#include "hosts/foreign.hpp"

#include <bit>

#include "calls/arguments.hpp"
#include "calls/optimize.hpp"
#include "evaluate.hpp"
#include "gil.hpp"
#include "program.hpp"

namespace einloom::python {
namespace {

nb::object interned(const char* name) { return owned(PyUnicode_InternFromString(name)); }

/// PyTorch, as seen through Python, so that the extension depends on no version of it.
struct Torch {
  nb::tuple dtypes;  ///< In the order of `DType`.
  nb::object get_num_threads;
  nb::object data_ptr = interned("data_ptr");
  nb::object dtype = interned("dtype");
  nb::object is_conj = interned("is_conj");
  nb::object nbytes = interned("nbytes");
  nb::object shape = interned("shape");
  nb::object storage_offset = interned("storage_offset");
  nb::object stride = interned("stride");
  nb::object untyped_storage = interned("untyped_storage");
};

/// Read once, to run many times.
struct ForeignEinsum {
  Equation equation;
  Options options;
};

nb::object call_method(nb::handle object, nb::handle name) {
  return owned(PyObject_CallMethodObjArgs(object.ptr(), name.ptr(), nullptr));
}

DType dtype_for(const Torch& torch, nb::handle dtype) {
  for (std::size_t number = 0; number < torch.dtypes.size(); ++number) {
    if (dtype.is(torch.dtypes[number])) return static_cast<DType>(number);
  }
  raise(PyExc_TypeError, "einloom lacks the dtype ", text_of(dtype.ptr()));
}

Dims dims_of(nb::handle tuple) {
  Dims dims;
  for (const nb::handle item : nb::cast<nb::tuple>(tuple)) {
    dims.push_back(nb::cast<std::int64_t>(item));
  }
  return dims;
}

nb::object tuple_of(const Dims& dims) {
  nb::object tuple = owned(PyTuple_New(std::ssize(dims)));
  for (std::size_t axis = 0; axis < dims.size(); ++axis) {
    PyTuple_SetItem(tuple.ptr(), axis, nb::int_(dims[axis]).release().ptr());
  }
  return tuple;
}

/// Whether every element lies within `capacity` elements from the first.
bool fits(const Layout& layout, std::int64_t capacity) {
  if (layout.size() == 0) return true;
  std::int64_t room = capacity - 1;
  for (std::size_t axis = 0; axis < layout.rank() && room >= 0; ++axis) {
    const std::int64_t steps = layout.shape()[axis] - 1;
    const std::int64_t stride = layout.strides()[axis];
    if (steps == 0) continue;
    if (stride < 0 || stride > room / steps) return false;
    room -= steps * stride;
  }
  return room >= 0;
}

/// A storage can be freed or shrunk under the tensors that view it. One that is not aligned, as
/// `torch.frombuffer` can give, is replaced by a copy.
View read_view(const Torch& torch, nb::handle tensor, nb::object& storage, std::size_t index) {
  const DType dtype = dtype_for(torch, nb::getattr(tensor, torch.dtype));
  const bool is_complex = dtype == DType::complex64 || dtype == DType::complex128;
  Layout layout(dtype, dims_of(nb::getattr(tensor, torch.shape)),
                dims_of(call_method(tensor, torch.stride)),
                is_complex && nb::cast<bool>(call_method(tensor, torch.is_conj)));
  const auto address = [&] {
    return nb::cast<std::uintptr_t>(call_method(storage, torch.data_ptr));
  };
  std::uintptr_t place = address();
  if (place % (size_of(dtype) / (is_complex ? 2 : 1)) != 0) {
    storage = storage.attr("clone")();
    place = address();
  }
  const auto* start = std::bit_cast<const std::byte*>(place);
  const auto bytes =
      start != nullptr ? nb::cast<std::int64_t>(call_method(storage, torch.nbytes)) : 0;
  const auto offset = nb::cast<std::int64_t>(call_method(tensor, torch.storage_offset));
  const auto element_bytes = static_cast<std::int64_t>(size_of(dtype));
  if (!fits(layout, bytes / element_bytes - offset)) {
    raise(PyExc_RuntimeError, "operand ", index, " reaches past its storage of ", bytes,
          " bytes, which was freed or shrunk");
  }
  const std::byte* first = layout.size() == 0 ? start : start + offset * element_bytes;
  return {first, layout};
}

struct Views {
  std::vector<View> views;

  /// Held, since another thread may give a tensor a new storage during the run.
  std::vector<nb::object> storages;

  Views(const Torch& torch, nb::handle tensors) {
    views.reserve(nb::len(tensors));
    storages.reserve(views.capacity());
    for (const nb::handle tensor : tensors) {
      storages.push_back(call_method(tensor, torch.untyped_storage));
      views.push_back(read_view(torch, tensor, storages.back(), views.size()));
    }
  }
};

/// `allocate(shape, strides, dtype)` gives the tensor for a result. Returns its memory.
void* allocate_result(const Torch& torch, nb::handle allocate, const Layout& layout,
                      nb::object& result) {
  result = allocate(tuple_of(layout.shape()), tuple_of(layout.strides()),
                    torch.dtypes[static_cast<std::size_t>(layout.dtype())]);
  auto* data = std::bit_cast<void*>(nb::cast<std::uintptr_t>(call_method(result, torch.data_ptr)));
  binding::prepare_result(data, static_cast<std::size_t>(layout.size()) * size_of(layout.dtype()));
  return data;
}

nb::object run(const Torch& torch, const ForeignEinsum& einsum, nb::handle tensors,
               nb::handle dtype, nb::handle allocate) {
  const Views operands(torch, tensors);
  Options options = einsum.options;
  options.compute_dtype = dtype_for(torch, dtype);
  nb::object result;
  const auto work = [&](int cap) {
    const Plan plan = find_plan(einsum.equation, operands.views, options, nullptr, cap);
    void* data = allocate_result(torch, allocate, plan.output_layout(), result);
    RunOptions run_options{.threads = cap};
    run_plan(plan, operands.views, data, false, run_options);
  };
  binding::with_openmp_team(nb::cast<int>(torch.get_num_threads()), std::cref(work));
  return result;
}

binding::ProgramPlans::WeakNames weak_names(nb::handle names) {
  const std::vector<std::string> all = read_names(names);
  return {all.begin(), all.end()};
}

/// On tensors in the order of its inputs. `numbers` names those that stand for Python's scalars.
nb::list run_on_tensors(const Torch& torch, const AnyProgram& program, nb::handle tensors,
                        nb::handle numbers, nb::handle allocate) {
  const Views inputs(torch, tensors);
  nb::list outputs;
  const auto work = [&](int cap) {
    const binding::ProgramCall call = program.plans->call_of(inputs.views, {}, weak_names(numbers));
    const auto ready = program.ready(call, {.threads = cap});
    binding::check_machine_memory(ready->plan(), false, {.threads = cap});
    std::vector<void*> results;
    for (const Layout& layout : ready->plan().results) {
      nb::object result;
      results.push_back(allocate_result(torch, allocate, layout, result));
      outputs.append(result);
    }
    program.run(call, *ready, inputs.views, results, false, {.threads = cap});
  };
  binding::with_openmp_team(nb::cast<int>(torch.get_num_threads()), std::cref(work));
  return outputs;
}

/// In PyTorch's `dtype`, which NumPy may lack, and sharing the constants of `other` by name.
AnyProgram adapt_program(const Torch& torch, const AnyProgram& program, nb::handle dtype,
                         const AnyProgram& other) {
  binding::ProgramSource source = program.source();
  if (!dtype.is_none()) source.options.compute_dtype = dtype_for(torch, dtype);
  std::map<std::string_view, std::shared_ptr<const Tensor>> by_name;
  for (const std::string& name : other.source().inputs)
    by_name.emplace(name, other.plans->constants()[by_name.size()]);
  binding::ProgramPlans::Constants constants;
  constants.reserve(source.inputs.size());
  for (const std::string& name : source.inputs) constants.push_back(by_name[name]);
  return {std::make_shared<const binding::ProgramPlans>(std::move(source), std::move(constants),
                                                        other.plans->weak_constants()),
          program.arguments};
}

AnyProgram bind_tensors(const Torch& torch, const AnyProgram& program, const nb::dict& tensors,
                        nb::handle numbers) {
  const Views given(torch, tensors.values());
  std::map<std::string, View> constants;
  for (const std::string& name : read_names(tensors))
    constants.emplace(name, given.views[constants.size()]);
  AnyProgram bound = program;
  const auto work = [&](int) { bound.plans = program.plans->bind(constants, weak_names(numbers)); };
  binding::with_openmp_team(nb::cast<int>(torch.get_num_threads()), std::cref(work));
  return bound;
}

/// Copies, by name, as they were bound: tensors, or Python's scalars.
nb::dict bound_tensors(const Torch& torch, const AnyProgram& program, nb::handle allocate) {
  nb::dict all;
  for (std::size_t input = 0; input < program.source().inputs.size(); ++input) {
    const std::shared_ptr<const Tensor>& constant = program.plans->constants()[input];
    if (!constant) continue;
    const Layout layout = distinct_layout(*constant);
    nb::object copy;
    std::copy_n(static_cast<const char*>(constant->data()), layout.size() * size_of(layout.dtype()),
                static_cast<char*>(allocate_result(torch, allocate, layout, copy)));
    const std::string& name = program.source().inputs[input];
    all[name.c_str()] = program.plans->weak_constants().contains(name)
                            ? copy.attr("item")()
                            : copy.attr("expand")(tuple_of(constant->shape()));
  }
  return all;
}

/// For tensors, or shapes in tuples, in the order of its inputs.
nb::str explain_on_tensors(const Torch& torch, const AnyProgram& program, nb::handle inputs,
                           nb::handle numbers) {
  std::vector<nb::object> given;
  for (const nb::handle input : inputs) given.push_back(nb::borrow(input));
  const std::vector<Layout> layouts =
      program.described(given, [&](const std::string& /*name*/, const nb::object& tensor) {
        return Views(torch, nb::make_tuple(tensor)).views[0].layout();
      });
  const binding::ProgramCall call = program.plans->call_of(layouts, weak_names(numbers));
  std::string text;
  interruptibly({}, [&](const RunOptions& run) { text = program.plans->explain(call, run); });
  return nb::str(text.c_str());
}

}  // namespace

void define_foreign(nb::module_& module) {
  nb::class_<ForeignEinsum>(module, "_ForeignEinsum")
      .def("__init__", [](ForeignEinsum* self, const nb::tuple& call, nb::handle optimize) {
        const auto [equation, operands] = read_positionals(call);
        Options options;
        read_optimize(optimize, operands.size(), options);
        new (self) ForeignEinsum{equation, std::move(options)};
      });
  nb::class_<Torch>(module, "_Torch")
      .def("__init__",
           [](Torch* self, nb::tuple dtypes, nb::object get_num_threads) {
             new (self) Torch{std::move(dtypes), std::move(get_num_threads)};
           })
      .def("run", run)
      .def("run_program", run_on_tensors)
      .def("adapt_program", adapt_program, nb::arg(), nb::arg().none(), nb::arg())
      .def("bind_program", bind_tensors)
      .def("bound_tensors", bound_tensors)
      .def("explain_program", explain_on_tensors);

  module.def("_finds_openmp", binding::finds_openmp);

  nb::list names;
  for (std::size_t number = 0; number < binding::dtype_count; ++number) {
    const std::string_view name = name_of(static_cast<DType>(number));
    names.append(nb::str(name.data(), name.size()));
  }
  module.attr("_dtype_names") = names;
}

}  // namespace einloom::python
