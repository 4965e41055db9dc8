#pragma once

// The system's BLAS, which is found at run time so that einloom needs none.

#include <optional>
#include <string>

#include "report/results.hpp"

namespace einloom::bench {

class Blas {
 public:
  /// The library that is named, which must load; or else the first of the usual ones, if any.
  static std::optional<Blas> find(const std::string& named, int threads);

  const std::string& file() const { return file_; }

  /// The least time of the products, on matrices that need no transpose. Nothing if BLAS lacks the
  /// dtype, or a product is only elementwise or too large.
  std::optional<double> seconds_of(const std::vector<Gemm>& gemms, DType dtype, int rounds) const;

 private:
  Blas(void* library, std::string file) : library_(library), file_(std::move(file)) {}

  template <class T>
  std::optional<double> timed(const std::vector<Gemm>& gemms, char prefix, int rounds) const;

  void* library_;  ///< Never closed, since its threads may still run.
  std::string file_;
};

}  // namespace einloom::bench
