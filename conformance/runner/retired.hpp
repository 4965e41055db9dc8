#pragma once

#include "runner/case.hpp"

namespace einloom::conformance {

/// The notation has grown, and a file of an older version may expect what is new to be refused.
/// Drops such spellings from a case that expects an error, or marks it if it has no others.
void retire_lifted_refusals(Case& test, std::int64_t version);

}  // namespace einloom::conformance
