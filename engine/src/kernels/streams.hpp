#pragma once

// Passing along one long run as several streams. A prefetcher keeps only so many lines of one
// stream in flight, so on some CPUs a single stream gets half of what memory can give a core.

#include "kernels/lookahead.hpp"
#include "kernels/vector.hpp"

namespace einloom::detail {
namespace {

/// What one stream advances by in its turn: less than a prefetcher runs ahead.
inline constexpr std::int64_t burst_bytes = 512;

/// Calls `visit(at, ahead)` for bursts that cover the start of a run, and returns their bytes. The
/// same stream will be `ahead` bytes further on soon, if the next tile continues the run.
template <class Visit>
[[gnu::always_inline]] inline std::int64_t for_each_burst(std::int64_t bytes, RunOrder order,
                                                          const Visit& visit) {
  const std::int64_t turns = bytes / (order.streams * burst_bytes);
  if (turns == 0) return 0;
  // An odd number keeps the streams in different sets of the caches.
  const std::int64_t stream_bytes = ((turns - 1) | 1) * burst_bytes;
  const std::int64_t covered = stream_bytes * order.streams;
  for (std::int64_t done = 0; done < stream_bytes; done += burst_bytes) {
    const bool stays = done + order.read_ahead_bytes < stream_bytes || order.read_ahead_bytes == 0;
    const std::int64_t ahead = order.read_ahead_bytes + (stays ? 0 : bytes - stream_bytes);
    for (std::int64_t at = done; at < covered; at += stream_bytes) visit(at, ahead);
  }
  return covered;
}

template <std::int64_t Bytes>
[[gnu::always_inline]] inline void prefetch_bytes(const std::byte* first) {
  constexpr std::int64_t line_bytes = 64;
#pragma GCC unroll 8
  for (std::int64_t at = 0; at < Bytes; at += line_bytes) __builtin_prefetch(first + at);
}

}  // namespace
}  // namespace einloom::detail
