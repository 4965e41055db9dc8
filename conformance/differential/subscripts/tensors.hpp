#pragma once

// Gives patterns their tensors and index arrays, and spells them.

#include "random_program.hpp"
#include "subscripts/patterns.hpp"
#include "subscripts/sizing.hpp"

namespace einloom::differential {

/// The names of a program that is being written. A copy can try a statement out.
class TensorWriter {
 public:
  TensorWriter(oracle::Random& random, SizeTable label_sizes)
      : sizes(std::move(label_sizes)), random_(&random) {}

  /// A tensor that fits the pattern, old or new, with subscripts that stay in range.
  std::string read(const TensorPattern& pattern);

  /// The same for a tensor that the pattern must fit.
  std::string read(const std::string& name, const TensorPattern& pattern);

  /// One that can be added to.
  std::string name_for(const TensorPattern& pattern, double old_share);

  /// A way to read that tensor.
  TensorPattern pattern_for(const std::string& name);

  Dims shape_of(const std::string& labels) const;

  /// `range` is that of an argmin or an argmax.
  void assign(const std::string& name, const Dims& shape, std::optional<IndexRange> range = {});

  SizeTable sizes;
  RandomProgram program;

  /// The last tensor of numbers to be assigned.
  std::string latest;

  /// Of the present statement.
  std::vector<AxisUse> uses;
  int term = -1;

 private:
  struct Known {
    Dims shape;
    std::optional<IndexRange> range = {};
  };

  std::int64_t least_extent(const AxisPattern& axis) const;
  bool fits(const TensorPattern& pattern, const Dims& shape) const;
  std::int64_t random_extent(const AxisPattern& axis, bool may_broadcast);
  std::string add_input(const TensorPattern& pattern, std::optional<IndexRange> range);
  std::string subscript(const AxisPattern& axis, AxisUse use);
  std::string index_array(const std::string& labels, std::int64_t room, std::int64_t& constant);

  oracle::Random* random_;
  std::map<std::string, Known> known_;
  int depth_ = 0;
};

}  // namespace einloom::differential
