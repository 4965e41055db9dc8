#pragma once

// Measuring and scaling the real numbers of a floating-point tensor.

#include <limits>

#include "emit/walk.hpp"
#include "kernels/kernel_set.hpp"

namespace einloom::detail {

/// Either end may be short of the true one by a millionth.
struct Magnitudes {
  double least = std::numeric_limits<double>::infinity();
  double largest_finite = 0;
  bool all_finite = true;

  void add(const Magnitudes& other) {
    *this = {std::min(least, other.least), std::max(largest_finite, other.largest_finite),
             all_finite && other.all_finite};
  }
};

/// Of a range of the elements, in any dtype.
Magnitudes magnitudes_of(const Reals& reals, const void* data, const KernelSet& kernels,
                         std::int64_t begin = 0, std::int64_t end = INT64_MAX);

/// The first of a few elements, from all over the tensor, that is at least `least`; or else 0.
double glance(const Reals& reals, const void* data, double least);

/// Multiplies each by 2^power.
void scale(const Reals& reals, void* data, int power);

/// Whether a range of the elements has no NaN, and none that is `infinity`.
bool lacks(const Reals& reals, const void* data, double infinity, std::int64_t begin,
           std::int64_t end);

}  // namespace einloom::detail
