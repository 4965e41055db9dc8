#pragma once

#include <cstdint>
#include <vector>

#include "einloom/equation.hpp"
#include "einloom/options.hpp"
#include "oracle/random.hpp"

namespace einloom::differential {

/// An einsum call, less its data. It writes to an `out` if `options.output` is set.
struct Call {
  Equation equation;
  std::vector<Layout> operands;
  Options options = {};

  /// Small whole numbers, so that a run on small integers stays exact.
  RunOptions scaling = {};

  /// Whether the first two operands, whose layouts are alike, hold the same values. In some runs
  /// they are one tensor, and in the others copies.
  bool repeats_operand = false;

  /// If not empty: for each operand, the first whose memory holds the same bytes.
  std::vector<std::size_t> originals = {};

  /// If not empty: the power of two that each operand is taken times. They add up to 0, unless the
  /// exponent is stripped.
  std::vector<int> powers = {};
};

DType any_dtype(oracle::Random& random);

/// Mostly those that have kernels of their own.
DType usual_dtype(oracle::Random& random);

enum class Role : std::uint8_t { input, output };

Layout random_layout(oracle::Random& random, DType dtype, const Dims& shape, Role role, bool dense);

/// The call that a seed stands for.
Call random_call(std::uint64_t seed);

/// One whose inputs are narrower than its sums, as in the layers of a model.
Call random_narrow_call(std::uint64_t seed);

}  // namespace einloom::differential
