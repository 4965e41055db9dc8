#pragma once

// Which blocks a tensor has, under a term's labels.

#include <functional>

#include "blocks/tables.hpp"
#include "ir/blocks/formulas.hpp"

namespace einloom::detail::blocks {

struct Pattern {
  Pattern() = default;
  explicit Pattern(Labels own) : labels(std::move(own)), keys(labels.size()) {}

  int size() const { return keys.size(); }

  /// `sizes` is by label and section.
  std::int64_t elements(int block, const Sections& sizes) const {
    std::int64_t product = 1;
    for (std::size_t axis = 0; axis < labels.size(); ++axis)
      product *= sizes[labels[axis]][keys[block][axis]];
    return product;
  }

  Labels labels;  ///< With no repeats.
  KeyTable<int> keys;
};

inline bool has(const Labels& labels, Label label) { return std::ranges::count(labels, label) > 0; }

/// -1 if it is not there.
inline int axis_of(const Labels& labels, Label label) {
  const auto found = std::ranges::find(labels, label);
  return found == labels.end() ? -1 : static_cast<int>(found - labels.begin());
}

/// Those of `labels` that are among `others`.
Labels common(const Labels& labels, const Labels& others);

/// Builds a key under some labels from keys under others.
class KeyBuilder {
 public:
  KeyBuilder(const Labels& wanted, std::initializer_list<const Labels*> sources);

  /// Takes what source `source` knows. The key lasts until the next call.
  const int* take(const int* key, std::size_t source = 0) {
    for (const auto& [from, to] : copies_[source]) key_[to] = key[from];
    return key_.data();
  }

 private:
  std::vector<std::vector<std::pair<int, int>>> copies_;
  std::vector<int> key_;
};

/// Calls `visit(blocks, key)` for each choice of one block from each factor that agree on all
/// labels, with the key under `output`. Returns false, and stops, after `effort` steps.
bool for_each_product(std::span<const Pattern* const> factors, const Labels& output,
                      const std::function<void(std::span<const int>, const int*)>& visit,
                      double effort = std::numeric_limits<double>::infinity());

}  // namespace einloom::detail::blocks
