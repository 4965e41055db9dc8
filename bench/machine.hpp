#pragma once

#include <string>

#include "report/results.hpp"

namespace einloom::bench {

/// The threads that a run uses when it has no cap.
int available_threads();

std::string processor_name();

/// Times the active kernel set's register-only multiply-adds, and a copy too large for the caches.
Peak measure_peak(int threads);

}  // namespace einloom::bench
