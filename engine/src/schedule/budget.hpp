#pragma once

// How a memory limit is divided. Every share is by design, and only steers the planner: the plan
// that comes out is measured, and made again with less room until it fits.

#include <algorithm>
#include <array>
#include <cstddef>

namespace einloom::detail {

/// A temporary this large cannot even be addressed, so its steps are not planned.
inline constexpr double unplannable_bytes = 0x1p48;

/// What temporaries may take in one try at a schedule.
struct Room {
  double bytes;

  /// For the tensors of one step. The rest is for those that wait for a later step.
  double for_one_step() const { return 0.85 * bytes; }

  /// For each thread's own pieces, if at least two threads are to take whole ones.
  double for_one_thread() const { return 0.4 * bytes; }

  /// For a wider copy of the result, to sum in.
  double for_a_sum() const { return 0.5 * bytes; }

  /// For hoisted tensors, and again for partial results, once `used` bytes are taken.
  double spare(double used) const { return std::clamp(bytes - used, 0.0, 0.1 * bytes); }

  /// The sizes, tried in turn, up to which a temporary is kept whole.
  std::array<double, 5> whole_sizes() const {
    return {0.5 * bytes, 0.12 * bytes, 0.03 * bytes, 0.004 * bytes, 0};
  }
};

class MemoryBudget {
 public:
  explicit MemoryBudget(std::size_t limit) : limit_(limit) {}

  std::size_t for_packing() const { return limit_ / 4; }  ///< One thread's buffers.
  std::size_t for_split_k() const { return limit_ / 8; }

  Room first_room() const {
    constexpr double buffers_of_256_threads = 0x1p29;
    const auto bytes = static_cast<double>(limit_);
    return {std::min(std::max(0.85 * bytes, bytes - buffers_of_256_threads), unplannable_bytes)};
  }

  /// After a try in which slicing `estimated` too little, and the plan has `taken` too much.
  Room next_room(Room last, double estimated, std::size_t taken) const {
    const double scaled = last.bytes * static_cast<double>(limit_) / static_cast<double>(taken);
    return {0.85 * std::min(last.bytes, std::max(estimated, scaled))};
  }

 private:
  std::size_t limit_;
};

}  // namespace einloom::detail
