#include "hosts/float_flags.hpp"

#include <numpy/ufuncobject.h>

#include <cfenv>

namespace einloom::python {
namespace {

/// The engine adds its workers' flags to those of the calling thread.
bool take_float_flags() {
  const int raised = std::fetestexcept(FE_OVERFLOW | FE_UNDERFLOW | FE_INVALID);
  if (raised != 0) std::feclearexcept(raised);
  return raised != 0;
}

void report_float_errors(bool over, bool under, bool invalid) {
  const int errors = (over ? NPY_FPE_OVERFLOW : 0) | (under ? NPY_FPE_UNDERFLOW : 0) |
                     (invalid ? NPY_FPE_INVALID : 0);
  // Programs filter these warnings by their text, in which numpy.tensordot names "dot".
  if (errors != 0 && PyUFunc_GiveFloatingpointErrors("dot", errors) < 0) throw nb::python_error();
}

}  // namespace

void define_float_flags(nb::module_& module) {
  if (PyUFunc_ImportUFuncAPI() < 0) throw nb::python_error();
  module.def("_take_float_flags", take_float_flags,
             "Whether this thread has flagged an overflow, underflow or invalid value since the "
             "last call.");
  module.def("_report_float_errors", report_float_errors, nb::arg("over"), nb::arg("under"),
             nb::arg("invalid"), "Warn, raise, call or ignore, as numpy.errstate says.");
}

}  // namespace einloom::python
