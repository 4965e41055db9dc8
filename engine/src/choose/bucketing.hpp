#pragma once

// In decoding, one extent grows with every token, and a search for each would cost as much as the
// work. So nearby shapes share the search for one bucket. The bucket follows from the shape
// alone, so what is remembered changes no plan.

#include <atomic>
#include <optional>

#include "choose/decision.hpp"

namespace einloom::detail {

inline constexpr int max_bucketed_axes = 8;

/// The nest with its long extents rounded up by at most an eighth, each keeping its powers of two.
/// Empty if that changes nothing, or if the step is large enough to repay a search of its own.
std::optional<Nest> bucketed_nest(const Nest& nest);

/// A small table of decisions for buckets, which threads may share.
class DecisionMemo {
 public:
  /// All that a search reads, but for the machine.
  using Key = std::array<std::int64_t, 14 + 4 * max_bucketed_axes>;

  /// The scheme and chunks of `search(bucketed, target)`.
  Decision find(const Nest& bucketed, const Target& target,
                Decision (*search)(const Nest&, const Target&));

 private:
  /// Nobody waits for an entry, so a `fork` or another thread costs one more search at worst.
  struct Entry {
    std::atomic_flag is_taken;
    Key key;
    SchemeChoice scheme;
    std::array<std::int64_t, max_bucketed_axes> chunks;
  };

  std::array<Entry, 256> entries_{};
};

}  // namespace einloom::detail
