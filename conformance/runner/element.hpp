#pragma once

// One value of any dtype: read from JSON, compared and printed.

#include <array>
#include <cstddef>
#include <string>

#include "einloom/dtype.hpp"
#include "json/strict.hpp"

namespace einloom::conformance {

/// A value as it lies in memory, padded with zeros.
using Element = std::array<std::byte, 16>;

struct Tolerance {
  double absolute = 0;
  double relative = 0;
};

/// Rounds to a floating-point dtype, and refuses what the dtype cannot hold.
Element read_element(const json::Node& node, DType dtype);

Element load_element(const std::byte* address, DType dtype);

/// NaN matches NaN, an infinity only itself, and 0 either zero. Complex parts match on their own.
bool matches(const Element& actual, const Element& expected, DType dtype, Tolerance tolerance);

/// The shortest text that tells this value from its neighbours.
std::string to_text(const Element& element, DType dtype);

}  // namespace einloom::conformance
