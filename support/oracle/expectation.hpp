#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "einloom/equation.hpp"
#include "einloom/options.hpp"
#include "einloom/tensor.hpp"
#include "ir/problem.hpp"

namespace einloom::oracle {

/// The terms of the whole loop expansion, and of one output element.
double all_terms(const detail::Problem& problem);
double summed_terms(const detail::Problem& problem);

struct Format {
  double epsilon;
  double smallest;
  double largest;
};

/// Of an inexact dtype, or of its parts.
Format format_of(DType dtype);

/// The spacing, at 1, of the type in which an inexact dtype is summed.
double compute_epsilon(DType dtype);

/// Row-major, in float64.
Tensor magnitudes(const View& tensor);

enum class Match : std::uint8_t {
  exact,

  /// With k summed terms: 4 (sqrt(k) + operands) x compute epsilon x the sum of absolute products,
  /// plus the output's rounding. Integer arithmetic is exact all the same.
  within_bound,
};

/// The reference engine's answer to one call, and how far from it each element may lie.
class Expectation {
 public:
  /// `old` is what `out` holds before the call, if there is an `out`.
  Expectation(const Equation& equation, Operands operands, Match match, Options options = {},
              const RunOptions& scaling = {}, const std::optional<View>& old = {});

  /// An exact match with a row-major tensor, until `allow` is called.
  explicit Expectation(Tensor expected) : expected_(std::move(expected)) {}

  /// Each element may err by `factor` times its entry of `sums`, and by the output's rounding.
  void allow(DType compute_dtype, double factor, const Tensor& sums);

  /// The same for each element's own error. With none it must be exact, and with an infinite one
  /// it is waived.
  void allow_each(DType compute_dtype, std::span<const double> errors);

  /// How many elements may hold anything.
  std::int64_t waived() const { return std::ssize(waived_); }

  /// The first wrong element with both values and the tolerance, and how many are wrong.
  /// `origin` is added to the index shown, for a `result` that is part of a larger one.
  std::optional<std::string> fault_in(const View& result, const Dims& origin = {}) const;

  /// The reference engine's result, row-major.
  View expected() const { return *expected_; }

 private:
  bool accepts(const View& result, std::int64_t index, const View& expected) const;

  std::optional<Tensor> expected_;
  std::vector<double> tolerances_;    ///< Empty if the match must be exact.
  std::vector<std::int64_t> waived_;  ///< In ascending order.
  double largest_finite_ = 0;
};

}  // namespace einloom::oracle
