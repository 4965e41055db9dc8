#pragma once

// NumPy's .npy format, on bytes in memory.

#include <optional>
#include <string>
#include <string_view>

#include "einloom/tensor.hpp"

namespace einloom::detail {

struct NpyContents {
  Layout layout;
  bool foreign_byte_order;

  /// The elements, without whatever follows them in the file.
  std::string_view data;
};

/// Reads the header and checks that all elements are there, touching none of them. An error names
/// the cause and, where there is one, the remedy.
NpyContents parse_npy(std::string_view file);

/// An aligned copy in this machine's byte order, or nothing if the data can be used where it lies.
std::optional<Tensor> copy_if_needed(const NpyContents& contents);

/// All that precedes the elements of a row-major tensor.
std::string npy_header(DType dtype, const Dims& shape);

}  // namespace einloom::detail
