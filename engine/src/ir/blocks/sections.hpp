#pragma once

#include "ir/blocks/formulas.hpp"

namespace einloom::detail {

/// Gives each label its sections. Labels and axes that meet form a class, which has the sections of
/// the block tensors in it, or else one section.
class SectionFinder {
 public:
  /// Throws if two block tensors disagree. It passes over wrong ranks, which binding then refuses.
  SectionFinder(BlockFormulas& formulas, std::span<const BlockTensor> inputs);

  /// `shapes` is by value, as the dense einsum or program would have them.
  void finish(std::span<const Dims> shapes);

 private:
  struct Member {
    int parent;
    std::vector<std::int64_t> sections = {};
    int origin = -1;  ///< The input's value that gave the sections, if any.
  };

  int add_members(std::size_t count);
  int root_of(int member);
  void join(int label, int axis, const std::string& name);
  bool is_dense(int value) const;

  BlockFormulas& formulas_;
  std::span<const BlockTensor> inputs_;
  std::vector<Member> members_;
  std::vector<int> first_axes_;    ///< By value.
  std::vector<int> first_labels_;  ///< By term, of all values in turn.
};

}  // namespace einloom::detail
