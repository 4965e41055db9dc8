#pragma once

// What was decided for each signature. Reading the arguments and finding the plan take longer than
// a short call's work, so a call that repeats goes from NumPy's own fields straight to the plan.

#include <memory>
#include <optional>

#include "calls/signature.hpp"

namespace einloom::python {

struct Verdict {
  /// Its operands are the call's first arrays, and any `out` is the next.
  binding::WeakPlan plan = {};
  bool has_out = false;
  bool keeps_0d_array = false;
  RunOptions options = {};

  /// Whether the plan may sum before it multiplies, where another library would not.
  bool regroups = false;

  /// If the call is left to another library: why.
  std::optional<std::string> reason = {};
};

/// Either member may be empty: there is no verdict, or it leaves the call.
struct Decided {
  std::shared_ptr<const Verdict> verdict = {};
  std::optional<Plan> plan = {};
};

Decided find_verdict(const Signature& signature);
Decided keep_verdict(const Signature& signature, Verdict verdict, std::optional<Plan> plan);

/// Runs the verdict's plan on the signature's arrays, and returns the result as an array.
/// `threads`, unless 0, takes the place of the verdict's own.
nb::object carry_out(const Decided& decided, const Signature& signature, int threads = 0);

}  // namespace einloom::python
