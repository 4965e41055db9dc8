#pragma once

// The rules for the sizes of labels, stated apart from the engines' own.

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>

namespace einloom::differential {

using SizeTable = std::map<char, std::int64_t>;

/// A subscript with no index array, on an axis of a tensor.
struct AxisUse {
  /// -1 for the target.
  int term;
  std::string tensor;
  std::size_t axis;
  std::int64_t extent;
  bool is_bare = false;
  std::int64_t constant = 0;
  std::map<char, std::int64_t> multiples = {};

  /// Its least and its largest value. An empty label counts as 0.
  std::pair<std::int64_t, std::int64_t> reach(const SizeTable& sizes) const;
};

/// Those labels that get their `sizes` only from the option, or nothing if the uses contradict
/// those. `labels` has each term's, and `kept` the target's.
std::optional<std::string> labels_to_give(std::span<const AxisUse> uses,
                                          std::span<const std::string> labels,
                                          const std::string& kept, const SizeTable& sizes);

}  // namespace einloom::differential
