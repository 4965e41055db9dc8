#pragma once

// An *extended* plan gives each real number of a temporary an exponent of its own, so nothing
// underflows or overflows before a result is stored. It is slow, and redoes a run that left the
// range.

#include "choose/target.hpp"
#include "emit/step.hpp"
#include "emit/walk.hpp"
#include "plan/place.hpp"

namespace einloom::detail {

struct PlacedStep;
struct PlannedEinsum;

/// An exponent takes as many bytes as the mantissa that it follows.
inline constexpr int extended_growth = 2;

struct ExtendedStep {
  PerSide<Descriptor> descriptors;
  PerSide<std::int64_t> origin;
  bool has_a;
  bool is_complex;

  /// Through a, b and c: the axes of each group, and all those of c.
  PerGroup<Walk> groups = {};
  Walk outputs = {};

  /// If the step is a matrix product: a GEMM in float64 on row-major blocks of these extents.
  std::optional<Step> gemm = {};
  PerGroup<std::int64_t> block = {};
  Load load = {};

  /// In float64s, for each element of a block of a, b or c.
  int parts() const { return is_complex ? 2 : 1; }
};

/// Makes `placed` compute the nest in extended numbers.
void plan_extended_step(const Nest& nest, const Target& target, PlacedStep& placed);

/// Makes room for the exponents, in a plan whose temporaries were placed without them.
void spread_temporaries(PlannedEinsum& plan);

}  // namespace einloom::detail
