#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/parser.hpp"

namespace einloom::detail {

/// first + second * times, or the nearest number of 64 bits.
inline std::int64_t saturated(std::int64_t first, std::int64_t second, std::int64_t times = 1) {
  std::int64_t sum = 0;
  if (!__builtin_mul_overflow(second, times, &sum) && !__builtin_add_overflow(first, sum, &sum))
    return sum;
  return (second < 0) == (times < 0) ? INT64_MAX : -INT64_MAX;
}

/// A whole number, plus whole multiples of labels.
struct Affine {
  struct Multiple {
    Label label;
    std::int64_t times;
  };

  std::int64_t constant = 0;

  /// Each label once, and none 0 times.
  std::vector<Multiple> multiples = {};

  static Affine of(Label label) { return {0, {{label, 1}}}; }

  void add(Label label, std::int64_t times) {
    auto found = std::ranges::find(multiples, label, &Multiple::label);
    if (found == multiples.end()) found = multiples.insert(found, {label, 0});
    found->times += times;
    if (found->times == 0) multiples.erase(found);
  }

  void add(const Affine& other, std::int64_t times = 1) {
    constant += other.constant * times;
    for (const Multiple& next : other.multiples) add(next.label, next.times * times);
  }

  std::int64_t times(Label label) const {
    const auto found = std::ranges::find(multiples, label, &Multiple::label);
    return found == multiples.end() ? 0 : found->times;
  }

  /// The label, if it is one and nothing more.
  std::optional<Label> alone() const {
    if (constant != 0 || multiples.size() != 1 || multiples[0].times != 1) return std::nullopt;
    return multiples[0].label;
  }

  /// Its least and its largest value. `sizes` is by label, and none of its own is 0.
  std::pair<std::int64_t, std::int64_t> reach(std::span<const std::int64_t> sizes) const {
    std::pair ends{constant, constant};
    for (const auto [label, step] : multiples) {
      std::int64_t& end = step < 0 ? ends.first : ends.second;
      end = saturated(end, sizes[label] - 1, step);
    }
    return ends;
  }
};

}  // namespace einloom::detail
