#pragma once

// Reads the parts of a case that hold elements. Every fault is a `json::Error`.

#include <vector>

#include "oracle/random.hpp"
#include "runner/case.hpp"

namespace einloom::conformance {

std::vector<BlockKey> read_keys(const json::Node& list);

DType read_dtype(const json::Node& node);

/// Storage past a limit for all operands together is refused, before any is allocated. With
/// `random`, a tensor may have no values, and then draws some.
std::vector<TensorSpec> read_operands(const json::Node& list, oracle::Random* random);

TensorSpec read_out(const json::Node& node, const std::vector<TensorSpec>& operands,
                    oracle::Random* random);

ExpectedValues read_expected_values(const json::Node& node);

}  // namespace einloom::conformance
