#include "run/all_or_nothing.hpp"

#include <utility>

namespace einloom::detail {
namespace {

thread_local bool is_in_late_callback = false;

}  // namespace

AllOrNothing::AllOrNothing(const RunOptions& given)
    : given_(given),
      options_{given.alpha,
               given.beta,
               given.threads,
               given.workspace,
               [this](double share) { return report(share); },
               given.exponent} {}

bool AllOrNothing::report(double share) {
  if (!is_writing_) return given_.progress(share);
  const bool outer = std::exchange(is_in_late_callback, true);
  try {
    if (!failure_) given_.progress(share);
  } catch (...) {
    failure_ = std::current_exception();
  }
  is_in_late_callback = outer;
  return true;
}

bool is_writing_in_place() { return is_in_late_callback; }

}  // namespace einloom::detail
