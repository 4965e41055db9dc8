#pragma once

#include <memory>

#include "einloom/tensor.hpp"
#include "random_program.hpp"

namespace einloom::differential {

/// Any integer dtype that holds the range.
DType index_dtype(const IndexRange& range, oracle::Random& random);

/// Indices in the range: sorted, banded, all different, crowded into a few places, or uniform.
std::shared_ptr<const Tensor> random_indices(const Layout& layout, const IndexRange& range,
                                             oracle::Random& random);

/// A copy in which one element lies just outside the range, or far outside. It is not empty.
std::shared_ptr<const Tensor> with_stray_index(const Tensor& indices, const IndexRange& range,
                                               oracle::Random& random);

}  // namespace einloom::differential
