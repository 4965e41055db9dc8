#pragma once

#include <string>

#include "blas.hpp"
#include "report/results.hpp"
#include "workload/workload.hpp"

namespace einloom::bench {

struct Method {
  int rounds = 5;
  int threads = 1;
  bool time_reference = true;
  bool time_one_thread = true;
  bool reuse_output = false;

  /// The most terms x operands to ask of the reference engine at a time.
  double reference_budget = 1e7;

  std::optional<Blas> blas = {};
};

struct Measurement {
  CaseResult result;
  std::string explanation;
};

/// Plans, times and checks a case. An error becomes the result's `fault`.
Measurement measure(const workload::Case& item, const Method& method);

}  // namespace einloom::bench
