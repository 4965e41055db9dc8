#pragma once

#include <algorithm>

#include "runner/case.hpp"

namespace einloom::conformance {

/// Drops the spellings that are no text, and says whether `einsum<>` can take what is left: plain
/// tensors of one built-in dtype, none of them empty, and no option.
inline bool narrow_to_fixed(Case& test) {
  std::erase_if(test.equations,
                [](const Spelling& x) { return !std::holds_alternative<std::string>(x); });
  const auto is_plain = [&](const TensorSpec& operand) {
    const Layout dense(operand.dtype, operand.shape);
    return operand.dtype == test.operands[0].dtype && operand.dtype != DType::float16 &&
           operand.dtype != DType::bfloat16 && dense.size() > 0 && operand.copies == 1 &&
           !operand.conjugated && operand.strides == dense.strides();
  };
  return !test.equations.empty() && std::holds_alternative<ExpectedValues>(test.expected) &&
         !test.out && !test.options.compute_dtype && test.options.order == Order::row_major &&
         std::ranges::all_of(test.operands, is_plain);
}

}  // namespace einloom::conformance
