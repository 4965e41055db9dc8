#include "gil.hpp"

#include <nanobind/nanobind.h>

#include <chrono>
#include <exception>
#include <thread>

#include "api/binding.hpp"

namespace einloom::python {
namespace {

namespace nb = nanobind;
using Clock = std::chrono::steady_clock;

/// Each look may wait 5 ms for a busy thread to give up the GIL.
constexpr std::chrono::milliseconds time_between_looks{100};

/// The only thread on which Python runs signal handlers.
unsigned long main_thread = 0;

/// At exit, Python before 3.14 ends a daemon thread here by unwinding its stack, which would drop
/// references without the GIL. The thread sleeps instead, as it does in later versions.
void take_gil(PyThreadState* state) {
  struct Sleeper {
    bool is_unwinding = true;
    ~Sleeper() {
      if (!is_unwinding) return;
      while (true) std::this_thread::sleep_for(std::chrono::hours(1));
    }
  } sleeper;
  PyEval_RestoreThread(state);
  sleeper.is_unwinding = false;
}

}  // namespace

void find_main_thread() {
  main_thread = nb::cast<unsigned long>(
      nb::module_::import_("threading").attr("main_thread")().attr("ident"));
  binding::at_fork(nullptr, nullptr, [] { main_thread = PyThread_get_thread_ident(); });
}

void without_gil(const std::function<void(const std::function<bool()>& may_go_on)>& work) {
  const bool is_main = PyThread_get_thread_ident() == main_thread;
  Clock::time_point next_look = Clock::now() + time_between_looks;
  PyThreadState* state = nullptr;
  bool has_raised = false;
  const auto may_go_on = [&] {
    if (is_main && !has_raised && !binding::is_writing_in_place() && Clock::now() >= next_look) {
      take_gil(state);
      has_raised = PyErr_CheckSignals() != 0;
      PyEval_SaveThread();
      next_look = Clock::now() + time_between_looks;
    }
    return !has_raised;
  };

  std::exception_ptr failure;
  state = PyEval_SaveThread();
  try {
    work(std::cref(may_go_on));
  } catch (...) {
    failure = std::current_exception();
  }
  take_gil(state);
  if (has_raised) throw nb::python_error();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace einloom::python
