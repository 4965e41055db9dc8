#pragma once

#include <complex>
#include <cstdint>

#include "einloom/options.hpp"

namespace einloom::detail {

/// alpha or beta, converted to the compute dtype (to float32 for 16-bit floats, as sums are).
struct Coefficient {
  /// For bool, floats and complex.
  std::complex<double> number;

  /// For integers, modulo 2^64.
  std::uint64_t integer = 0;
};

struct Scaling {
  Coefficient alpha{1, 1};
  Coefficient beta{0, 0};
};

/// Throws if the compute dtype cannot hold alpha or beta, or beta has no `out` to scale.
Scaling resolve_scaling(const RunOptions& options, DType compute_dtype, bool has_out);

}  // namespace einloom::detail
