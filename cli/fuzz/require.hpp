#pragma once

#include <cstdio>
#include <cstdlib>

/// A crash is how a fuzz target reports a broken promise.
inline void require(bool holds, const char* promise) {
  if (holds) return;
  std::fprintf(stderr, "broken: %s\n", promise);
  std::abort();
}
