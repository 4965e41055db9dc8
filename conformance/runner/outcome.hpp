#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "runner/case.hpp"
#include "runner/engine.hpp"
#include "runner/storage.hpp"

namespace einloom::conformance {

/// A copy of a result.
struct Values {
  Layout layout;                 ///< As the engine gave it.
  std::vector<std::byte> bytes;  ///< In row-major order, whatever the layout.

  Element operator[](std::int64_t position) const {
    return load_element(&bytes[position * size_of(layout.dtype())], layout.dtype());
  }
};

/// What one call did, before any comparison with what the case expects.
struct Outcome {
  std::variant<Values, Error> result;

  /// The first change to `out`'s storage that is no part of a result.
  std::optional<std::string> stray_write;
};

/// Lays the case's tensors out afresh and makes the call.
Outcome observe(const Case& test, const Spelling& spelling, const Route& route, Guard guard);

}  // namespace einloom::conformance
