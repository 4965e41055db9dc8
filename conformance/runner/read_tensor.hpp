#pragma once

// Reads the parts of a case that hold elements. Every fault is a `json::Error`.

#include <vector>

#include "runner/case.hpp"

namespace einloom::conformance {

DType read_dtype(const json::Node& node);

/// Storage past a limit for all operands together is refused, before any is allocated.
std::vector<TensorSpec> read_operands(const json::Node& list);

TensorSpec read_out(const json::Node& node, const std::vector<TensorSpec>& operands);

ExpectedValues read_expected_values(const json::Node& node);

}  // namespace einloom::conformance
