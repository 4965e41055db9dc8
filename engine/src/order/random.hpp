#pragma once

#include <cmath>
#include <cstdint>

namespace einloom::detail {

/// SplitMix64. The standard distributions differ between libraries, and orders must not.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
  }

  /// Strictly between 0 and 1.
  double fraction() { return (static_cast<double>(next() >> 12) + 0.5) * 0x1p-52; }

  int below(int bound) { return static_cast<int>((next() >> 32) * bound >> 32); }

  /// Subtracting this from scores and taking the least samples them by Boltzmann weight.
  double gumbel() { return -std::log(-std::log(fraction())); }

 private:
  std::uint64_t state_;
};

}  // namespace einloom::detail
