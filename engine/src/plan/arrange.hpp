#pragma once

// Chooses the memory order of each tensor that the engine lays out.

#include <optional>

#include "plan/target.hpp"
#include "plan/tensors.hpp"

namespace einloom::detail {

/// An operation as a job runs it.
struct Usage {
  Operation operation;
  const std::vector<std::int64_t>* extents;
  double repetitions;
};

struct Arrangement {
  Usage producer;

  /// Absent for the result.
  std::optional<Usage> consumer;

  /// What the tensor holds of each label.
  const std::vector<std::int64_t>* extents;

  /// An order to keep unless another is clearly faster.
  std::optional<Labels> preferred = {};
};

/// Lays out what the producer makes, in the order that costs it and its consumer least. The
/// producer's inputs are laid out already. Returns the tensor's bytes.
std::size_t arrange(Tensors& tensors, const Arrangement& arrangement, const Target& target);

}  // namespace einloom::detail
