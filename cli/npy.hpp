#pragma once

// NumPy's .npy format, on bytes in memory.

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "einloom/tensor.hpp"

namespace einloom::cli {

/// The message names the cause and, where there is one, the remedy.
struct NpyError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct NpyContents {
  Layout layout;
  bool foreign_byte_order;

  /// The elements, without whatever follows them in the file.
  std::string_view data;
};

/// Reads the header and checks that all elements are there, touching none of them.
NpyContents parse_npy(std::string_view file);

/// An aligned copy in this machine's byte order, or nothing if the data can be used where it lies.
std::optional<Tensor> copy_if_needed(const NpyContents& contents);

/// All that precedes the elements of a row-major tensor.
std::string npy_header(DType dtype, const Dims& shape);

}  // namespace einloom::cli
