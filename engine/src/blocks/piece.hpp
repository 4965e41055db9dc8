#pragma once

// A term on some range of each label: the blocks of all its tensors, and then its steps.

#include "blocks/matching.hpp"
#include "blocks/planned.hpp"
#include "choose/target.hpp"

namespace einloom::detail::blocks {

/// A term's factors are its tensors 0 to n - 1, and step i makes tensor n + i.
struct TermStep {
  std::vector<int> inputs;
  Labels labels;
  DType compute_dtype;
  DType dtype;
};

/// What all the pieces of a term share.
struct TermSetting {
  const BlockTerm& term;
  std::vector<const BlockStructure*> factors;
  std::vector<TermStep> steps;
  const Target& target;
  const Poll& poll;
  std::optional<std::size_t> dense_limit = {};  ///< The memory of one dense einsum.

  // For a term that is redone whole.
  bool is_all_dense = false;
  double most_products = endless;

  // Known once all terms of the value have their blocks.
  int value = 0;
  const BlockStructure* result = nullptr;
  const KeyTable<int>* result_keys = nullptr;
};

/// By label: its first index, and the one past its last.
using Ranges = std::vector<std::pair<std::int64_t, std::int64_t>>;

struct PieceTensor {
  Pattern pattern;
  DType dtype;
  int source = in_workspace;
  bool conjugated = false;

  // By block. Those of a temporary are known once its step is planned.
  std::vector<BlockAddress> addresses = {};
  std::vector<std::int64_t> strides = {};  ///< And then by label.

  std::vector<bool> is_needed = {};  ///< Whether it goes into the result.
  double elements = 0;               ///< Of the blocks that are needed.

  std::int64_t* strides_of(int block) { return strides.data() + block * pattern.labels.size(); }
  const std::int64_t* strides_of(int block) const {
    return strides.data() + block * pattern.labels.size();
  }
};

class Piece {
 public:
  /// All of the term, with the blocks that have no elements too. That one cannot be planned.
  explicit Piece(const TermSetting& setting);
  Piece(const TermSetting& setting, Ranges ranges);

  const Ranges& ranges() const { return ranges_; }
  const Sections& sizes() const { return sizes_; }
  const std::vector<PieceTensor>& tensors() const { return tensors_; }

  /// Finds the blocks of the steps that have been added to the setting since.
  void extend();

  /// Drops the blocks that never reach the result. It must come before `plan`.
  void prune();

  BlockSteps plan();

 private:
  Piece(const TermSetting& setting, Ranges ranges, bool keeps_empty);

  PieceTensor factor(int index, bool keeps_empty) const;
  void place(PieceTensor& tensor, const BlockStructure& structure, const Labels& axes, int block,
             const int* key) const;
  std::vector<const Pattern*> patterns_of(const TermStep& step) const;
  bool runs_as_gemms(std::size_t index) const;

  const TermSetting& setting_;
  Ranges ranges_;

  // By label and section.
  Sections starts_;
  Sections skipped_;  ///< Its indices before the range.
  Sections sizes_;    ///< Its indices in the range.

  std::vector<PieceTensor> tensors_;
  std::vector<std::optional<Matching>> matchings_;  ///< By step, if that has two inputs.
};

/// Each lays out a temporary from offset 0, and sets `bytes` to its size.
BlockStep plan_grid_step(const Matching& matching, std::array<const PieceTensor*, 2> inputs,
                         PieceTensor& output, const Sections& sizes, const Machine& machine,
                         std::int64_t& bytes);
BlockStep plan_dense_step(std::span<const PieceTensor* const> inputs, PieceTensor& output,
                          const Sections& sizes, DType compute_dtype, const TermSetting& setting,
                          std::int64_t& bytes);

}  // namespace einloom::detail::blocks
