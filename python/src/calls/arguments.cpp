#include "calls/arguments.hpp"

#include <algorithm>
#include <climits>
#include <cmath>

#include "calls/named.hpp"
#include "calls/optimize.hpp"

namespace einloom::python {
namespace {

Equation::Labels read_labels(nb::handle labels) {
  const nb::object items =
      owned(PySequence_Fast(labels.ptr(), "the labels of each operand must be a sequence"));
  Equation::Labels result;
  result.reserve(nb::len(items));
  for (const nb::handle item : items) {
    if (item.is(Py_Ellipsis)) {
      result.push_back(ellipsis);
      continue;
    }
    if (!PyIndex_Check(item.ptr())) {
      raise(PyExc_TypeError, "a label must be an integer or Ellipsis, not ",
            nb::repr(item).c_str());
    }
    const std::int64_t label = read_integer(item);
    if (label < 0 || label == INT64_MAX) {
      raise(PyExc_ValueError, "label ", text_of(item.ptr()), " is outside the range [0, 2^63 - 1)");
    }
    result.push_back(label);
  }
  return result;
}

Positionals read_interleaved(std::span<PyObject* const> arguments) {
  std::vector<nb::object> operands;
  std::vector<Equation::Labels> inputs;
  operands.reserve(arguments.size() / 2);
  inputs.reserve(arguments.size() / 2);
  for (std::size_t index = 0; index + 1 < arguments.size(); index += 2) {
    operands.push_back(nb::borrow(arguments[index]));
    inputs.push_back(read_labels(arguments[index + 1]));
  }
  return {arguments.size() % 2 == 0 ? Equation::from_labels(inputs)
                                    : Equation::from_labels(inputs, read_labels(arguments.back())),
          std::move(operands)};
}

Equation read_equation(PyObject* value) {
  if (PyUnicode_Check(value)) return utf8_of(value);
  if (is_named(value)) return read_named(value);
  return std::string_view(PyBytes_AsString(value), PyBytes_Size(value));
}

Scalar read_scalar(std::string_view name, nb::handle value) {
  if (PyArray_IsZeroDim(value.ptr()) && !PyArray_ISOBJECT(as_array(value))) {
    return read_scalar(name,
                       owned(PyArray_ToScalar(PyArray_DATA(as_array(value)), as_array(value))));
  }
  if (PyIndex_Check(value.ptr())) {
    const nb::object integer = owned(PyNumber_Index(value.ptr()));
    if (std::int64_t exact = 0; nb::try_cast(integer, exact)) return exact;
    if (std::uint64_t exact = 0; nb::try_cast(integer, exact)) return exact;
  }
  const bool converts = !PyFloat_Check(value.ptr()) && nb::hasattr(value, "__complex__");
  const nb::object number = converts ? value.attr("__complex__")() : nb::borrow(value);
  const double real = PyComplex_RealAsDouble(number.ptr());
  const bool overflows =
      PyErr_Occurred() != nullptr && PyErr_ExceptionMatches(PyExc_OverflowError) != 0;
  if (overflows) PyErr_Clear();
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  const std::complex result(real, overflows ? 0 : PyComplex_ImagAsDouble(number.ptr()));
  // A longdouble or a Decimal becomes 0 or an infinity without a word.
  const bool is_extreme = result == 0.0 || std::isinf(real) || std::isinf(result.imag());
  if (overflows ||
      (converts && is_extreme && nb::hasattr(value, "real") && value.not_equal(number)))
    raise(PyExc_TypeError, name, " is a number that no dtype of einloom's can hold");
  return result;
}

int read_threads(nb::handle value) {
  const std::int64_t threads = read_integer(value);
  if (threads < 1) raise(PyExc_ValueError, "threads is ", threads, ", but must be at least 1");
  return static_cast<int>(std::min<std::int64_t>(threads, INT_MAX));
}

std::size_t read_memory_limit(nb::handle value) {
  // People write 1e9, and inf.
  if (PyFloat_Check(value.ptr()) && PyFloat_AsDouble(value.ptr()) >= 0x1p63) return INT64_MAX;
  const std::int64_t bytes = PyFloat_Check(value.ptr())
                                 ? read_integer(owned(PyNumber_Long(value.ptr())))
                                 : read_integer(value);
  if (bytes < 0) raise(PyExc_ValueError, "memory_limit is ", bytes, ", which is negative");
  return static_cast<std::size_t>(bytes);
}

nb::object read_dtype(nb::handle value) {
  PyArray_Descr* descr = nullptr;
  if (PyArray_DescrConverter2(value.ptr(), &descr) == NPY_FAIL) throw nb::python_error();
  return nb::steal(reinterpret_cast<PyObject*>(descr));
}

}  // namespace

bool is_equation(nb::handle value) {
  return PyUnicode_Check(value.ptr()) || PyBytes_Check(value.ptr()) || is_named(value);
}

Positionals read_positionals(std::span<PyObject* const> arguments) {
  if (arguments.size() < 2) {
    raise(PyExc_ValueError,
          "an einsum needs an equation and at least one operand, or an operand and its labels");
  }
  if (!is_equation(arguments[0])) return read_interleaved(arguments);
  Positionals result{read_equation(arguments[0]), {}};
  result.operands.reserve(arguments.size() - 1);
  for (PyObject* operand : arguments.subspan(1)) result.operands.push_back(nb::borrow(operand));
  return result;
}

Positionals read_positionals(const nb::tuple& arguments) {
  std::vector<PyObject*> items;
  items.reserve(arguments.size());
  for (const nb::handle item : arguments) items.push_back(item.ptr());
  return read_positionals(items);
}

void read_keyword(std::string_view name, nb::handle value, std::size_t operand_count,
                  Settings& settings) {
  if (name == "optimize") {
    read_optimize(value, operand_count, settings.options);
  } else if (name == "out") {
    if (!value.is_none()) settings.out = value;
  } else if (name == "order") {
    if (PyArray_OrderConverter(value.ptr(), &settings.order) == NPY_FAIL) throw nb::python_error();
  } else if (name == "dtype") {
    settings.dtype = read_dtype(value);
  } else if (name == "casting") {
    if (PyArray_CastingConverter(value.ptr(), &settings.casting) == NPY_FAIL) {
      throw nb::python_error();
    }
    settings.options.casting = settings.casting == NPY_UNSAFE_CASTING      ? Casting::unsafe
                               : settings.casting == NPY_SAME_KIND_CASTING ? Casting::same_kind
                                                                           : Casting::safe;
  } else if (name == "alpha") {
    settings.run.alpha = read_scalar(name, value);
  } else if (name == "beta") {
    settings.run.beta = read_scalar(name, value);
  } else if (name == "threads") {
    if (!value.is_none()) settings.run.threads = read_threads(value);
  } else if (name == "semiring") {
    if (!PyUnicode_Check(value.ptr()))
      raise(PyExc_TypeError, "semiring must be a name, not ", nb::repr(value).c_str());
    settings.options.semiring = binding::semiring_named(utf8_of(value));
  } else if (name == "strip_exponent") {
    settings.options.strip_exponent = static_cast<bool>(nb::bool_(value));
  } else if (name == "memory_limit") {
    if (!value.is_none()) settings.options.memory_limit = read_memory_limit(value);
  } else {
    raise(PyExc_TypeError, "einsum() got an unexpected keyword argument '", name, "'");
  }
}

const char* rule_name(NPY_CASTING casting) {
  constexpr const char* rules[] = {"no", "equiv", "safe", "same_kind", "unsafe"};
  return rules[casting];
}

std::string_view utf8_of(nb::handle text) {
  Py_ssize_t size = 0;
  const char* bytes = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (bytes == nullptr) throw nb::python_error();
  return {bytes, static_cast<std::size_t>(size)};
}

std::int64_t read_integer(nb::handle value) {
  const Py_ssize_t integer = PyNumber_AsSsize_t(value.ptr(), nullptr);
  if (integer == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  return integer;
}

Dims read_dims(nb::handle values) {
  Dims dims;
  for (const nb::handle value : values) dims.push_back(read_integer(value));
  return dims;
}

}  // namespace einloom::python
