#pragma once

// What was decided for each signature. Reading the arguments and finding the plan take longer than
// a short call's work, so a call that repeats goes from NumPy's own fields straight to the plan.

#include <memory>
#include <optional>

#include "signature.hpp"

namespace einloom::python {

struct Verdict {
  /// The plan's operands are the call's first arrays, and any `out` is the next.
  std::optional<Plan> plan = {};
  bool has_out = false;
  bool keeps_0d_array = false;
  RunOptions options = {};

  /// Whether the plan may sum before it multiplies, where another library would not.
  bool regroups = false;

  /// Without a plan: why the call is left to another library.
  nb::object reason = {};
};

/// Null if there is none.
std::shared_ptr<const Verdict> find_verdict(const Signature& signature);
std::shared_ptr<const Verdict> keep_verdict(const Signature& signature, Verdict verdict);
void forget_verdicts();

/// Runs the verdict's plan on the signature's arrays, and returns the result as an array.
/// `threads`, unless 0, takes the place of the verdict's own.
nb::object carry_out(const Verdict& verdict, const Signature& signature, int threads = 0);

}  // namespace einloom::python
