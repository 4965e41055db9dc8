#pragma once

// What a run of the benchmark found, and the figures that follow from it.

#include <optional>
#include <string>
#include <vector>

#include "einloom/dtype.hpp"

namespace einloom::bench {

/// What the machine can do on some number of threads, each per second.
struct Peak {
  int threads = 1;
  double float32_flops = 0;
  double float64_flops = 0;
  double copy_bytes = 0;  ///< Read plus written.
};

/// So many products of an m x k matrix and a k x n one.
struct Gemm {
  double batch = 1;
  double m = 1;
  double n = 1;
  double k = 1;
};

/// The least that a case must do.
struct Work {
  double flops = 0;
  double bytes = 0;

  /// One for each pair of tensors that is multiplied.
  std::vector<Gemm> gemms = {};
};

struct CaseResult {
  std::string name;
  std::string equation;
  DType dtype = DType::float64;
  Work work = {};
  std::optional<double> plan_seconds = {};
  std::optional<double> reference_seconds = {};
  std::optional<double> one_thread_seconds = {};
  std::optional<double> all_threads_seconds = {};
  std::optional<double> blas_seconds = {};

  /// What was compared with the reference.
  std::string checked = {};

  /// A wrong result, or an error from the engine.
  std::optional<std::string> fault = {};
};

struct Results {
  std::string workload;
  std::string library_version;
  std::string kernel_set;
  std::string processor;
  int rounds = 0;
  bool reused_output = false;
  std::optional<Peak> one_thread;
  Peak all_threads;
  std::vector<CaseResult> cases;

  /// The library's file, if there is one.
  std::string blas = {};
};

struct Rates {
  double gflops;
  double gigabytes;
  double share_of_fma_peak;

  /// Of the FMA peak or the copy bandwidth, whichever is the greater.
  double share_of_roofline;
};

Rates rates_of(const CaseResult& result, double seconds, const Peak& peak);

}  // namespace einloom::bench
