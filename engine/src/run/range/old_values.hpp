#pragma once

// A call that adds to `out`, or runs a program in place, can be redone only from the old values.

#include "run/execute.hpp"
#include "run/scratch.hpp"

namespace einloom::detail {

inline bool overwrites_old_values(const PlannedEinsum& plan, const Scaling& scaling) {
  return scaling.beta.number != 0.0 || plan.updates_in_place();
}

/// Keeps them, unless the order that einloom chose cannot take this call out of range. Where a copy
/// would be large, the operands' magnitudes mostly prove that.
class OldValues {
 public:
  OldValues(const PlannedEinsum& plan, const Call& call);

  bool are_kept() const { return copy_.has_value(); }
  void restore() const { copy(true); }

 private:
  bool is_overwritten(std::size_t result) const;
  void copy(bool back) const;

  const PlannedEinsum& plan_;
  const Call& call_;
  std::optional<Lease> copy_;
};

}  // namespace einloom::detail
