#pragma once

#include <span>
#include <vector>

#include "ir/formulas.hpp"
#include "oracle/expectation.hpp"

namespace einloom::oracle {

/// For each output of a program that has formulas, as it is stored in its entry of `dtypes`.
/// Errors are followed operation by operation, and an element is waived only if they can decide it
/// either way: at a comparison, a pole, a branch cut or the end of the range.
std::vector<Expectation> expect_of_formulas(const detail::Formulas& formulas,
                                            const std::vector<View>& inputs, Match match,
                                            std::span<const DType> dtypes);

}  // namespace einloom::oracle
