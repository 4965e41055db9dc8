#pragma once

#include <span>
#include <vector>

#include "ir/formulas.hpp"

namespace einloom::oracle {

/// For a program whose product is a sum: how far any element of each value may err. `values` are
/// the reference engine's.
std::vector<double> semiring_errors(const detail::Formulas& formulas,
                                    const std::vector<View>& inputs,
                                    std::span<const Tensor> values);

}  // namespace einloom::oracle
