#pragma once

// Chooses the memory order of each tensor that the engine lays out.

#include "choose/target.hpp"
#include "schedule/tensors.hpp"
#include "schedule/waves.hpp"

namespace einloom::detail {

/// An operation as a subtree runs it.
struct Usage {
  Operation operation;
  const Extents* extents;
  double repetitions;
};

/// Each lays a tensor out in the order that costs its users least. This one takes it as the c of
/// its first writer, whose inputs are laid out already, and returns its bytes. Unless it is local,
/// it is whole.
std::size_t arrange_temporary(Tensors& tensors, const Subtree& subtree, const Usage& producer,
                              std::span<const Usage> others, bool is_local, const Target& target);

/// For a constant that is computed ahead. All its users read it.
void arrange_constant(Tensors& tensors, int constant, std::span<const Usage> users,
                      const Target& target);

/// Keeps the `preferred` order unless another is clearly faster.
void arrange_result(Tensors& tensors, const Usage& producer, const Labels& preferred,
                    const Target& target);

/// Lays out one piece of a tensor of a staged subtree, and returns its bytes.
std::size_t arrange_staged(Tensors& tensors, const Subtree& subtree, int tensor,
                           const Extents& extents);

}  // namespace einloom::detail
