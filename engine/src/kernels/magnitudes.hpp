#pragma once

#include "kernels/kernel_set.hpp"
#include "kernels/vector.hpp"

namespace einloom::detail {
namespace {

template <class Isa>
[[gnu::flatten]] void widen_word_bounds(const void* words, std::int64_t count, WordBounds& bounds) {
  constexpr int lanes = Isa::bytes / 4;
  using V = Raw<std::int32_t, Isa::bytes>;
  const auto* from = static_cast<const std::int32_t*>(words);
  const auto note = [&](std::int64_t place, std::int32_t least, std::int32_t most) {
    if (least < bounds.least[place % 2]) bounds.least[place % 2] = least;
    if (most > bounds.most[place % 2]) bounds.most[place % 2] = most;
  };
  const std::int64_t whole = count - count % (2 * lanes);
  if (whole > 0) {
    V least[2] = {V{} + INT32_MAX, V{} + INT32_MAX};
    V most[2] = {};
    for (std::int64_t index = 0; index < whole; index += 2 * lanes) {
#pragma GCC unroll 2
      for (int chain = 0; chain < 2; ++chain) {
        const V size = load_bytes<V>(from + index + chain * lanes) & INT32_MAX;
        least[chain] = size < least[chain] ? size : least[chain];
        most[chain] = size > most[chain] ? size : most[chain];
      }
    }
    const V lower = least[0] < least[1] ? least[0] : least[1];
    const V upper = most[0] > most[1] ? most[0] : most[1];
    for (int lane = 0; lane < lanes; ++lane) note(lane, lower[lane], upper[lane]);
  }
  for (std::int64_t index = whole; index < count; ++index) {
    const std::int32_t size = load_bytes<std::int32_t>(from + index) & INT32_MAX;
    note(index, size, size);
  }
}

}  // namespace
}  // namespace einloom::detail
