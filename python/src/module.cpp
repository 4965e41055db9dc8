// The extension module, and the entry of `einsum`.

#define EINLOOM_DEFINES_NUMPY_API

#include <algorithm>

#include "arrays.hpp"
#include "block_tensors/calls.hpp"
#include "calls/casting.hpp"
#include "calls/named.hpp"
#include "calls/verdicts.hpp"
#include "einloom/einloom.hpp"
#include "evaluate.hpp"
#include "gil.hpp"
#include "hosts/array_cache.hpp"
#include "hosts/float_flags.hpp"
#include "hosts/foreign.hpp"
#include "hosts/resources.hpp"
#include "hosts/route.hpp"
#include "library.hpp"
#include "plan.hpp"
#include "program.hpp"
#include "results.hpp"
#include "structure.hpp"

namespace einloom::python {
namespace {

void set_python_error(const Error& error) {
  PyObject* type = PyExc_ValueError;
  if (error.kind() == ErrorKind::dtype) type = PyExc_TypeError;
  if (error.kind() == ErrorKind::memory) type = PyExc_MemoryError;
  if (error.kind() == ErrorKind::range) type = PyExc_OverflowError;
  if (error.kind() == ErrorKind::index) type = PyExc_IndexError;
  // The message may quote an environment variable, which need not be UTF-8.
  PyErr_Format(type, "%s", error.what());
}

bool read_call(PyObject* const* arguments, std::size_t count, PyObject* names,
               Signature& signature) {
  const std::span all(arguments, count + (names != nullptr ? PyTuple_Size(names) : 0));
  return signature.read(names != nullptr ? names : Py_None) &&
         std::ranges::all_of(all, [&](PyObject* value) { return signature.read(value); });
}

/// Null if the call is another library's to answer.
nb::object einsum_on_engine(PyObject* const* arguments, std::size_t count, PyObject* names) {
  Signature signature(0);
  const bool may_repeat = read_call(arguments, count, names, signature);
  signature.finish();
  if (const Decided decided = may_repeat ? find_verdict(signature) : Decided{}; decided.plan)
    return as_returned(carry_out(decided, signature));

  auto [equation, operands] = read_positionals({arguments, count});
  Library library = Library::einloom;
  for (const nb::object& operand : operands) library = std::max(library, library_of(operand));
  Settings settings;
  for (Py_ssize_t index = 0; names != nullptr && index < PyTuple_Size(names); ++index) {
    const std::string_view name = utf8_of(PyTuple_GetItem(names, index));
    // NumPy cannot read PyTorch's dtypes.
    if (library == Library::torch && name == "dtype") continue;
    read_keyword(name, arguments[count + index], operands.size(), settings);
  }
  if (std::ranges::any_of(operands, is_block_tensor))
    return einsum_of_blocks(equation, std::move(operands), std::move(settings));
  if (settings.out.is_valid()) library = std::max(library, library_of(settings.out));
  if (library != Library::einloom) return {};
  const bool reads_only_operands = std::ranges::equal(operands, signature.arrays(), {}, as_array);
  for (nb::object& operand : operands) {
    if (!PyArray_Check(operand.ptr())) operand = to_array(operand);
  }
  nb::object result = evaluate(equation, operands, settings, nullptr);
  if (may_repeat && reads_only_operands && settings.plan_that_ran &&
      binding::facts_of(*settings.plan_that_ran).cycles < cycles_worth_releasing_gil)
    keep_verdict(signature, {.options = settings.run}, settings.plan_that_ran);
  return result;
}

/// Bound by hand: nanobind would build a tuple and a dict, which tiny calls cannot afford.
PyObject* einsum(PyObject* /*module*/, PyObject* const* arguments, Py_ssize_t count,
                 PyObject* names) {
  nb::object fallback;
  try {
    nb::object result = einsum_on_engine(arguments, static_cast<std::size_t>(count), names);
    if (result.is_valid()) return result.release().ptr();
    fallback = nb::module_::import_("einloom._elsewhere.fallback").attr("einsum_elsewhere");
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const Error& error) {
    set_python_error(error);
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
  if (!fallback.is_valid()) return nullptr;
  return PyObject_Vectorcall(fallback.ptr(), arguments, static_cast<std::size_t>(count), names);
}

constexpr const char* einsum_doc =
    R"(einsum(*operands, out=None, dtype=None, order='K', casting='safe', optimize='auto', alpha=1, beta=0, threads=None, memory_limit=None, semiring='sum_product', strip_exponent=False)
--

Evaluate an einsum, as numpy.einsum does: `einsum("ij,jk->ik", a, b)` or
`einsum(a, [0, 1], b, [1, 2], [0, 2])`.

One operand may be a scipy.sparse array or matrix. Only its stored entries are multiplied, and the
result is dense. If some operand is a BlockTensor, so is the result.

out, dtype, order, casting
    As in NumPy, except that a result may always be rounded into `out`.
optimize
    "auto", "greedy", "optimal", "anneal", one of opt_einsum's names, or a contraction path.
    True and False mean "auto".
alpha, beta
    The result is `alpha * einsum + beta * out`.
threads
    The most threads to use. The result is the same for any number.
memory_limit
    The most bytes to use for temporaries.
semiring
    "max_plus", "min_plus" or "log" make a product a sum, and a sum the maximum, the minimum or
    log-sum-exp.
strip_exponent
    Return `(mantissa, exponent)`, for `mantissa * 10**exponent`, so that nothing overflows.)";

PyMethodDef functions[] = {
    {"einsum", reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(einsum)),
     METH_FASTCALL | METH_KEYWORDS, einsum_doc},
    {}};

void define_module(nb::module_& module) {
  if (PyArray_ImportNumPyAPI() < 0) throw nb::python_error();
  // A daemon thread may hold a plan at exit.
  nb::set_leak_warnings(false);
  find_main_thread();
  binding::keep_off_openmp();
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Error& error) {
      set_python_error(error);
    }
  });

  if (PyModule_AddFunctions(module.ptr(), functions) < 0) throw nb::python_error();
  define_named(module);
  define_library(module);
  define_casting(module);
  define_float_flags(module);
  define_block_tensor(module);
  define_block_plan(module);
  define_plan(module);
  define_program(module);
  define_structure(module);
  define_foreign(module);
  define_resources(module);
  define_route(module);
  define_array_cache(module);
  module.def(
      "isa", [] { return nb::str(isa().data(), isa().size()); },
      "The kernel set in use: 'baseline', 'avx2', 'avx512' or 'neon'.");
  module.attr("__version__") = nb::str(version().data(), version().size());
}

}  // namespace
}  // namespace einloom::python

NB_MODULE(_engine, module) { einloom::python::define_module(module); }
