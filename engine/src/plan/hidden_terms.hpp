#pragma once

// In the semirings whose product is a sum, a term with both inf and -inf is NaN. A sum that is
// taken before the last product can hide one: max(-inf, 0) + inf is inf. That leaves an infinity
// of the sign that no empty sum has, both in an operand and in the result, so ordinary data pays
// for one pass over the smaller. Where there is one, an einsum of bools finds the terms.

#include "plan/planned.hpp"
#include "schedule/operands.hpp"

namespace einloom::detail {

struct HiddenTerms {
  /// Null if the plan's order can hide none.
  static std::shared_ptr<const HiddenTerms> of(const PlannedEinsum& plan,
                                               const StridedNetwork& strided,
                                               std::optional<std::size_t> memory_limit);

  /// A bool operand has a dense plane for each set of infinities, with a bit for each sign, which
  /// tells where the operand supplies just those. The empty set is supplied everywhere.
  static constexpr int planes = 4;

  /// Plans the einsum that tells for each element of the result, densely, whether some term has
  /// both infinities. It takes the planes of the operands `infinite`, of which there are two or
  /// more, and then `unions()` once for each pair.
  PlannedEinsum plan_search(const PlannedEinsum& plan, const std::vector<int>& infinite,
                            const Poll& poll) const;

  /// For the last pair, whose union must have both signs, or for any other.
  static const void* unions(bool is_last);

  /// Through a tensor in the order of its planes.
  Walk walk_of(const Labels& labels, const TensorLayout& layout) const;

  StridedNetwork strided;
  std::optional<std::size_t> memory_limit;

  /// One of these is scanned after each run.
  std::vector<Reals> operands = {};
  std::optional<Reals> result = {};
};

}  // namespace einloom::detail
