#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "einloom/equation.hpp"
#include "einloom/options.hpp"
#include "einloom/tensor.hpp"
#include "oracle/expectation.hpp"
#include "runner/case.hpp"

namespace einloom::conformance {

struct Call {
  Equation equation;
  std::vector<View> operands;
  std::optional<MutableView> out;
  Options options;
  RunOptions run_options;

  /// If any, it takes the place of the equation.
  const ProgramSpec* program = nullptr;

  /// Unless empty, they take the place of the operands.
  std::vector<BlockTensor> blocks = {};
  std::optional<std::vector<BlockKey>> result_keys = {};
};

/// One way to call an engine. It returns the result unless that went to `out`.
struct Route {
  std::string name;
  std::function<std::optional<Tensor>(const Call&)> evaluate;
};

struct Engine {
  std::string name;
  std::vector<Route> routes;  ///< All must give the same bits.
  bool naive = false;         ///< Its time is the product of all sizes.
};

/// The reference's result of a call, with the error that another engine may have. It writes
/// nothing.
oracle::Expectation expectation_of(const Call& call);

Engine reference_engine();

/// Uses the kernel set that `einloom::isa()` names.
Engine fast_engine();

}  // namespace einloom::conformance
