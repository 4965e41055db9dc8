#pragma once

// `einloom.BlockTensor`.

#include "api.hpp"

namespace einloom::python {

struct HeldBlocks {
  BlockTensor tensor;

  /// What the elements lie in, unless the tensor owns them, or `blocks` has them from the start.
  nb::object vector = {};

  /// The mapping of arrays, from its first use on.
  mutable nb::object blocks = {};
};

inline bool is_block_tensor(nb::handle value) {
  return !PyArray_Check(value.ptr()) && nb::isinstance<HeldBlocks>(value);
}

/// Of an array-like, which `value` is replaced by. `name` is the subject of an error.
View addressable_view(nb::object& value, std::string_view name);

/// A NumPy scalar if it has no axes.
nb::object returned_blocks(const BlockTensor& result);

/// Adds `BlockTensor` and `_allowed_blocks`.
void define_block_tensor(nb::module_& module);

}  // namespace einloom::python
