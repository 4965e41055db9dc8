#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <limits>

namespace einloom::bench {

template <class Body>
double seconds_of(const Body& body) {
  const auto start = std::chrono::steady_clock::now();
  body();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// The least time of a call over `rounds`. A round repeats a quick call, so that the clock's own
/// cost and resolution do not count; finding out how often also warms up.
template <class Body>
double least_seconds(int rounds, const Body& body) {
  constexpr double shortest_round = 0.01;
  std::int64_t repeats = 1;
  const auto round = [&] {
    for (std::int64_t count = 0; count < repeats; ++count) body();
  };
  while (seconds_of(round) < shortest_round) repeats *= 2;
  double least = std::numeric_limits<double>::infinity();
  for (int count = 0; count < rounds; ++count) least = std::min(least, seconds_of(round));
  return least / static_cast<double>(repeats);
}

}  // namespace einloom::bench
