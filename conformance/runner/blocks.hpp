#pragma once

// Cases with block tensors. The result is compared as a dense tensor, after its keys.

#include "runner/engine.hpp"

namespace einloom::conformance {

Tensor blocks_on_reference(const Call& call);
Tensor blocks_on_fast_engine(const Call& call, int threads);

}  // namespace einloom::conformance
